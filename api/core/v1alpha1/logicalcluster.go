package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// LogicalClusterName is the name of the one LogicalCluster in each workspace.
	LogicalClusterName = "cluster"
	// Root is both the path and the ID of the topmost workspace.
	Root = "root"
	// PathAnnotation on a LogicalCluster gives its workspace's full path, such as root:org:team.
	PathAnnotation = "kcp.io/path"
	// ClusterAnnotation gives the ID of the workspace that holds an object of one of kcp's kinds or of a bound one, or
	// any object that is read through a virtual workspace.
	ClusterAnnotation = "kcp.io/cluster"
	// LogicalClusterFinalizer keeps a deleted LogicalCluster until its workspace is purged.
	LogicalClusterFinalizer = "core.kcp.io/logicalcluster-deletion"
)

// Phase is a step in the life of a workspace.
//
// +kubebuilder:validation:Enum=Scheduling;Initializing;Ready;Unavailable;Inactive;Terminating;Deleting
type Phase string

// The phases that a workspace goes through.
const (
	PhaseScheduling   Phase = "Scheduling"
	PhaseInitializing Phase = "Initializing"
	PhaseTerminating  Phase = "Terminating"
	PhaseReady        Phase = "Ready"
	PhaseDeleting     Phase = "Deleting"
)

// LogicalCluster describes a workspace from the inside. Each workspace has one, named "cluster",
// which only the hub writes, but for initializers and terminators that remove themselves.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.status.URL`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type LogicalCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec LogicalClusterSpec `json:"spec"`
	// +optional
	Status LogicalClusterStatus `json:"status,omitzero"`
}

// LogicalClusterSpec tells where a workspace came from.
type LogicalClusterSpec struct {
	// Owner is the Workspace object in the parent. The root workspace has none.
	// +optional
	Owner *LogicalClusterOwner `json:"owner,omitempty"`
	// CreatedBy is the user who created the workspace.
	// +optional
	CreatedBy *Creator `json:"createdBy,omitempty"`
	// Initializers are those of the workspace's type when it was created.
	// +optional
	// +listType=atomic
	Initializers []string `json:"initializers,omitempty"`
	// Terminators are those of the workspace's type when it was created.
	// +optional
	// +listType=atomic
	Terminators []string `json:"terminators,omitempty"`
}

// LogicalClusterOwner names the object whose deletion ends a workspace.
type LogicalClusterOwner struct {
	APIVersion string `json:"apiVersion"`
	Resource   string `json:"resource"`
	Name       string `json:"name"`
	// Cluster is the ID of the workspace that holds the owner.
	Cluster string    `json:"cluster"`
	UID     types.UID `json:"uid"`
}

// Creator is a user as the hub authenticated them.
type Creator struct {
	Username string `json:"username"`
	// +optional
	UID string `json:"uid,omitempty"`
	// +optional
	// +listType=atomic
	Groups []string `json:"groups,omitempty"`
}

// LogicalClusterStatus tells whether a workspace can be used, and where.
type LogicalClusterStatus struct {
	// URL addresses the workspace by its ID.
	// +optional
	URL string `json:"URL,omitempty"`
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// Initializers have yet to finish. Each removes itself, and the workspace is ready once none is left.
	// +optional
	// +listType=atomic
	Initializers []string `json:"initializers,omitempty"`
	// Terminators have yet to finish. Each removes itself after the workspace is deleted.
	// +optional
	// +listType=atomic
	Terminators []string `json:"terminators,omitempty"`
}

// LogicalClusterList is a list of LogicalClusters.
//
// +kubebuilder:object:root=true
type LogicalClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []LogicalCluster `json:"items"`
}
