package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterPlacementResource is where ClusterPlacements are served.
var ClusterPlacementResource = SchemeGroupVersion.WithResource("clusterplacements")

// ClusterPlacement is a Placement for the whole workspace: it sends cluster-scoped objects, objects of
// any namespace, whole namespaces or a Helm release to members.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=atoll
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Delivered",type=string,JSONPath=`.status.conditions[?(@.type=="Delivered")].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.selectedClusters`
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.status.selectedObjects`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ClusterPlacement struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which objects go to which members.
	// +required
	Spec ClusterPlacementSpec `json:"spec"`
	// status is a summary of what the hub has observed. "atoll status" shows all of it.
	// +optional
	// +kubebuilder:default={}
	Status PlacementStatus `json:"status,omitzero"`
}

// ClusterPlacementSpec selects all that resources, namespaces and helmRelease select together.
//
// +kubebuilder:validation:XValidation:rule="has(self.resources) || has(self.namespaces) || has(self.helmRelease)",message="give resources, namespaces or helmRelease"
type ClusterPlacementSpec struct {
	PlacementSpec `json:",inline"`

	// namespaces selects namespaces with everything in them.
	// +optional
	Namespaces *NamespaceSelector `json:"namespaces,omitempty"`
	// helmRelease selects what a release in this workspace has installed, with its hooks and its crds/.
	// The release need not exist yet.
	// +optional
	HelmRelease *HelmRelease `json:"helmRelease,omitempty"`
}

// NamespaceSelector selects the namespaces for which all given terms hold.
//
// +kubebuilder:validation:XValidation:rule="has(self.names) || has(self.labelSelector)",message="give names or labelSelector"
type NamespaceSelector struct {
	// names are names of namespaces.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="must not be empty; omit it to select namespaces of any name"
	Names []string `json:"names,omitzero"`
	// labelSelector selects namespaces by their labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// HelmRelease names a release whose record Helm keeps in Secrets, as it does by default.
type HelmRelease struct {
	// namespace is the one that the release is installed in.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// name of the release.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=53
	Name string `json:"name"`
}

// ClusterPlacementList is a list of ClusterPlacements.
//
// +kubebuilder:object:root=true
type ClusterPlacementList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterPlacement `json:"items"`
}
