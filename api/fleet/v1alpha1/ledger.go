package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// LedgerResource is where Ledgers are served.
var LedgerResource = SchemeGroupVersion.WithResource("ledgers")

// Ledger holds what the hub must remember of one member and cannot work out again. It has the name of
// the member's Cluster. Only the hub writes it, and always before it acts on it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Member",type=string,JSONPath=`.spec.member`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Ledger struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record.
	// +required
	Spec LedgerSpec `json:"spec"`
}

// LedgerSpec is the record of one member.
type LedgerSpec struct {
	// member is the status.id of the member's Cluster.
	// +required
	Member string `json:"member"`
	// kinds are those of which the member may hold copies.
	// +optional
	// +listType=atomic
	Kinds []LedgerKind `json:"kinds,omitempty"`
	// claims say under which policy copies were sent. One outlives its Placement until the member has
	// caught up.
	// +optional
	// +listType=atomic
	Claims []LedgerClaim `json:"claims,omitempty"`
	// jobs are the workspace's Jobs that have been seen on the member.
	// +optional
	// +listType=atomic
	Jobs []LedgerJob `json:"jobs,omitempty"`
	// loans say which workspace has which namespaces by a ClusterGrant. They are sorted by workspace.
	// +optional
	// +listType=atomic
	Loans []LedgerLoan `json:"loans,omitempty"`
}

// IsEmpty reports whether there is nothing to remember.
func (s LedgerSpec) IsEmpty() bool { return len(s.Kinds)+len(s.Claims)+len(s.Jobs)+len(s.Loans) == 0 }

// LedgerLoan is what one workspace has on the member by one grant. It outlives the grant until the
// member has caught up.
type LedgerLoan struct {
	// workspace is the ID of the workspace.
	// +required
	Workspace string `json:"workspace"`
	// path is its path.
	// +required
	Path string `json:"path"`
	// grant is the name of the ClusterGrant.
	// +required
	Grant string `json:"grant"`
	// grantUID is its UID.
	// +required
	GrantUID types.UID `json:"grantUID"`
	// deletionPolicy is its latest.
	// +required
	DeletionPolicy DeletionPolicy `json:"deletionPolicy"`
	// namespaces are the workspace's, sorted.
	// +optional
	// +listType=atomic
	Namespaces []string `json:"namespaces,omitempty"`
	// clusterWide is set if the workspace has a role across the cluster.
	// +optional
	ClusterWide bool `json:"clusterWide,omitempty"`
}

// LedgerKind is a kind, and where the member serves it.
type LedgerKind struct {
	metav1.GroupVersionKind `json:",inline"`

	// resource is the kind's plural.
	// +required
	Resource string `json:"resource"`
}

// LedgerClaim says that a Placement has sent, or may have sent, some objects to the member.
type LedgerClaim struct {
	// source is the UID of the Placement.
	// +required
	Source types.UID `json:"source"`
	// namespace holds the objects that resources selects. Empty, they may be anywhere in the workspace.
	// +required
	Namespace string `json:"namespace"`
	// resources selects the objects. Omitted, it is all of the namespace, or none if that is empty.
	// +optional
	// +listType=atomic
	Resources []ResourceSelector `json:"resources,omitempty"`
	// objects are those that no selector covers, such as the Secret that a workload brought along.
	// +optional
	// +listType=atomic
	Objects []LedgerObject `json:"objects,omitempty"`
	// deletionPolicy is the Placement's latest.
	// +required
	DeletionPolicy DeletionPolicy `json:"deletionPolicy"`
}

// LedgerObject names one object.
type LedgerObject struct {
	// group is the API group of its kind.
	// +optional
	Group string `json:"group,omitempty"`
	// kind of the object.
	// +required
	Kind string `json:"kind"`
	// namespace of the object, unless it has none.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// name of the object.
	// +required
	Name string `json:"name"`
}

// LedgerJob says that a Job may have started on the member.
type LedgerJob struct {
	// namespace of the Job.
	// +required
	Namespace string `json:"namespace"`
	// name of the Job.
	// +required
	Name string `json:"name"`
	// uid is the Job's UID in the workspace. A new Job of the same name is another run.
	// +required
	UID types.UID `json:"uid"`
	// outcome is Complete or Failed, once the Job has finished.
	// +optional
	Outcome string `json:"outcome,omitempty"`
}

// LedgerList is a list of Ledgers.
//
// +kubebuilder:object:root=true
type LedgerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Ledger `json:"items"`
}
