package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterGrantResource is where ClusterGrants are served.
var ClusterGrantResource = SchemeGroupVersion.WithResource("clustergrants")

const (
	// GrantFinalizer keeps a revoked ClusterGrant until the ledgers have its last deletionPolicy.
	GrantFinalizer = "fleet.atoll.dev/grant"
	// WorkspaceVariable stands for a workspace's name in a grant's namespaces.
	WorkspaceVariable = "${workspace}"
	// OfferedByAnnotation on a definition holds the path of the workspace whose grant keeps it there.
	OfferedByAnnotation = "fleet.atoll.dev/offered-by"
)

// What a grant leaves on a member.
const (
	// GrantedByLabel is on the quotas, roles and bindings of a grant. It holds the ID of the grant's workspace.
	GrantedByLabel = "fleet.atoll.dev/granted-by"
	// MadeForAnnotation on a namespace says for which workspace of which hub it was made.
	MadeForAnnotation = "fleet.atoll.dev/made-for"
	// GrantedToAnnotation on a namespace says who last had it, and from whom.
	GrantedToAnnotation = "fleet.atoll.dev/granted-to"
)

// GrantReady is the condition of a ClusterGrant that is true while all that it names is granted.
const GrantReady = "Ready"

// Reasons of that condition, and of a granted Cluster's.
const (
	// ReasonGranted means that nothing stands in the way.
	ReasonGranted = "Granted"
	// ReasonIncomplete means that something which the grant names is missing, or cannot be granted.
	ReasonIncomplete = "Incomplete"
)

// ClusterGrant lends this workspace's Clusters to workspaces below it. Each gets read-only Clusters, and
// on those members an identity of its own that is bound only in its namespaces.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=atoll
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.clusters`
// +kubebuilder:printcolumn:name="Workspaces",type=integer,JSONPath=`.status.workspaces`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ClusterGrant struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says who may use what.
	// +required
	Spec ClusterGrantSpec `json:"spec"`
	// status is what has come of it.
	// +optional
	Status ClusterGrantStatus `json:"status,omitzero"`
}

// ClusterGrantSpec says who may use what.
type ClusterGrantSpec struct {
	// clusters are those of this workspace that are lent. {} is all of them.
	// +required
	Clusters ClusterTerms `json:"clusters"`
	// workspaces are those below this one that may use them.
	// +required
	Workspaces WorkspaceTerms `json:"workspaces"`
	// namespaces are those that each workspace may use. An entry with * or ${workspace}, which is the
	// workspace's name, covers only namespaces that the hub makes for that workspace. One that exists
	// already must be named in full. A namespace belongs to the first workspace that places something in it.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=128
	Namespaces []string `json:"namespaces"`
	// maxNamespaces is how many namespaces one workspace may have on one cluster by this grant. Lowering it
	// takes none away.
	// +optional
	// +kubebuilder:default=100
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	MaxNamespaces int32 `json:"maxNamespaces,omitempty"`
	// quota is the hard limits of a ResourceQuota in each of those namespaces.
	// +optional
	Quota corev1.ResourceList `json:"quota,omitempty"`
	// podSecurity is the Pod Security level that is enforced in them.
	// +optional
	// +kubebuilder:default=baseline
	// +kubebuilder:validation:Enum=privileged;baseline;restricted
	PodSecurity string `json:"podSecurity,omitempty"`
	// namespaceRole names the member's ClusterRole that a workspace has within them.
	// +optional
	// +kubebuilder:default=admin
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	NamespaceRole string `json:"namespaceRole,omitempty"`
	// clusterRole names a ClusterRole of the member that each workspace has across the whole cluster.
	// Without one, cluster-scoped objects are not delivered.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	ClusterRole string `json:"clusterRole,omitempty"`
	// definitions name CustomResourceDefinitions of this workspace. Each workspace gets them too, and the
	// right to their objects in its namespaces on the members.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MaxLength=253
	Definitions []string `json:"definitions,omitempty"`
	// deletionPolicy says whether a workspace's copies stay or go where it loses this grant.
	// +optional
	// +kubebuilder:default=Orphan
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// WorkspaceTerms matches the descendants for which all given terms hold.
//
// +kubebuilder:validation:XValidation:rule=`has(self.paths) || has(self.labelSelector)`,message="needs paths or a labelSelector; labelSelector: {} is every workspace below this one"
type WorkspaceTerms struct {
	// paths are full paths, such as root:org:a. One that ends in :* is all children of a workspace.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=1024
	Paths []string `json:"paths,omitzero"`
	// labelSelector selects Workspaces by their labels, at any depth.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// ClusterGrantStatus is what has come of a grant.
type ClusterGrantStatus struct {
	// clusters counts those that are lent.
	// +optional
	Clusters int32 `json:"clusters"`
	// workspaces counts those that are selected.
	// +optional
	Workspaces int32 `json:"workspaces"`
	// conditions is Ready.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ClusterGrantList is a list of ClusterGrants.
//
// +kubebuilder:object:root=true
type ClusterGrantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterGrant `json:"items"`
}
