package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// APIResourceSchema describes a resource as a CustomResourceDefinition does, and serves nothing until it is
// exported and bound. Its name is PREFIX.PLURAL.GROUP. Its spec cannot change: make another, with a new prefix.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
type APIResourceSchema struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec APIResourceSchemaSpec `json:"spec"`
}

// APIResourceSchemaSpec has the fields of a CustomResourceDefinition's.
type APIResourceSchemaSpec struct {
	Group string                                        `json:"group"`
	Names apiextensionsv1.CustomResourceDefinitionNames `json:"names"`
	// +kubebuilder:validation:Enum=Cluster;Namespaced
	Scope apiextensionsv1.ResourceScope `json:"scope"`
	// NameValidation is the rule for the names of objects.
	// +optional
	// +kubebuilder:default=DNS1123Subdomain
	// +kubebuilder:validation:Enum=DNS1123Subdomain
	NameValidation string `json:"nameValidation,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	Versions []APIResourceVersion `json:"versions"`
	// Conversion defaults to the strategy None. A webhook must be given by its URL.
	// +optional
	Conversion *apiextensionsv1.CustomResourceConversion `json:"conversion,omitempty"`
}

// APIResourceVersion is one version of a resource.
type APIResourceVersion struct {
	Name string `json:"name"`
	// +optional
	// +kubebuilder:default=true
	Served bool `json:"served"`
	// +optional
	Storage bool `json:"storage"`
	// +optional
	Deprecated bool `json:"deprecated,omitempty"`
	// +optional
	DeprecationWarning *string `json:"deprecationWarning,omitempty"`
	// Schema is what a CustomResourceDefinition has under openAPIV3Schema.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +structType=atomic
	Schema runtime.RawExtension `json:"schema"`
	// +optional
	Subresources *apiextensionsv1.CustomResourceSubresources `json:"subresources,omitempty"`
	// +optional
	// +listType=atomic
	AdditionalPrinterColumns []apiextensionsv1.CustomResourceColumnDefinition `json:"additionalPrinterColumns,omitempty"`
	// +optional
	// +listType=atomic
	SelectableFields []apiextensionsv1.SelectableField `json:"selectableFields,omitempty"`
}

// APIResourceSchemaList is a list of APIResourceSchemas.
//
// +kubebuilder:object:root=true
type APIResourceSchemaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []APIResourceSchema `json:"items"`
}
