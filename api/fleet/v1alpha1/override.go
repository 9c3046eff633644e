package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Override changes the copies of some objects on some clusters. In its strings, ${cluster.name} and
// ${cluster.labels.KEY} stand for the cluster's name and labels, and $${ for ${.
//
// +kubebuilder:validation:XValidation:rule="has(self.patch) != has(self.jsonPatch)",message="give either patch or jsonPatch"
type Override struct {
	// clusters are those on which it applies. Omitted, that is all.
	// +optional
	Clusters ClusterTerms `json:"clusters,omitzero"`
	// target selects the objects to which it applies. Omitted, that is all but namespaces.
	// +optional
	Target *ResourceSelector `json:"target,omitempty"`
	// patch is a merge patch, which is strategic for built-in kinds.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`
	// jsonPatch is a JSON patch, as in RFC 6902.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	JSONPatch []PatchOperation `json:"jsonPatch,omitempty"`
}

// PatchOperation is one step of a JSON patch.
type PatchOperation struct {
	// op is the operation.
	// +required
	// +kubebuilder:validation:Enum=add;remove;replace;move;copy;test
	Op string `json:"op"`
	// path is a JSON pointer, such as /spec/replicas.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path"`
	// from is the pointer that move and copy take their value from.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	From string `json:"from,omitempty"`
	// value is that of add, replace and test.
	// +optional
	Value *apiextensionsv1.JSON `json:"value,omitempty"`
}
