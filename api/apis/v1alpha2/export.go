package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// IdentityNamespace holds the identity Secrets that the hub makes, each named after its export.
	IdentityNamespace = "kcp-system"
	// IdentityKey is the entry of an identity Secret whose SHA-256 is the identity hash.
	IdentityKey = "key"
	// MaximalPolicyPrefix starts the names of the users and groups that a maximal permission policy is about.
	MaximalPolicyPrefix = "apis.kcp.io:binding:"
	// ExtraAnnotationPrefix starts the annotations of an export that are copied to its bindings.
	ExtraAnnotationPrefix = "extra.apis.kcp.io/"
	// SkipEndpointSliceAnnotation on an export keeps the hub from making an APIExportEndpointSlice for it.
	SkipEndpointSliceAnnotation = "apiexports.apis.kcp.io/skip-endpointslice"
)

// The conditions of an APIExport.
const (
	// IdentityValid tells that the identity Secret still gives the identity hash.
	IdentityValid = "IdentityValid"
	// SchemasValid tells that each resource is served with the schema that the spec names.
	SchemasValid = "SchemasValid"
	// ClaimsResolved tells that each claimed resource is built in or exported.
	ClaimsResolved = "ClaimsResolved"
)

// APIExport offers resources to other workspaces. Binding it needs the verb "bind" on it, and using its
// virtual workspace needs rights on its subresource "content".
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name=Identity,type=string,JSONPath=`.status.conditions[?(@.type=="IdentityValid")].status`
// +kubebuilder:printcolumn:name=Schemas,type=string,JSONPath=`.status.conditions[?(@.type=="SchemasValid")].status`
// +kubebuilder:printcolumn:name=Claims,type=string,JSONPath=`.status.conditions[?(@.type=="ClaimsResolved")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type APIExport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec APIExportSpec `json:"spec"`
	// +optional
	Status APIExportStatus `json:"status,omitzero"`
}

// APIExportSpec is what an export offers, and what it asks for.
type APIExportSpec struct {
	// +optional
	// +listType=map
	// +listMapKey=name
	// +listMapKey=group
	// +kubebuilder:validation:MaxItems=1000
	Resources []ResourceSchema `json:"resources,omitempty"`
	// +optional
	Identity *Identity `json:"identity,omitempty"`
	// +optional
	MaximalPermissionPolicy *MaximalPermissionPolicy `json:"maximalPermissionPolicy,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=group
	// +listMapKey=resource
	// +kubebuilder:validation:MaxItems=256
	PermissionClaims []ExportedClaim `json:"permissionClaims,omitempty"`
}

// ResourceSchema is one exported resource.
//
// +kubebuilder:validation:XValidation:rule="self.schema.endsWith('.' + self.name + '.' + self.group) && self.schema.indexOf('.') == size(self.schema) - size(self.name) - size(self.group) - 2",message="schema must be PREFIX.NAME.GROUP, with no dot in the prefix"
type ResourceSchema struct {
	// Name is the resource's plural.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group"`
	// Schema names an APIResourceSchema in the export's workspace.
	// +kubebuilder:validation:MaxLength=253
	Schema string `json:"schema"`
	// +optional
	// +kubebuilder:default={crd: {}}
	Storage ResourceStorage `json:"storage,omitzero"`
}

// GroupResource returns the name of the resource.
func (r ResourceSchema) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Name}
}

// ResourceStorage says where objects are kept. There is one way.
type ResourceStorage struct {
	// CRD keeps them in the consumer's workspace, like custom resources.
	// +optional
	CRD *CRDStorage `json:"crd,omitempty"`
}

// CRDStorage has no settings.
type CRDStorage struct{}

// Identity is the secret that makes an export what it is. Exports with one secret share their objects.
type Identity struct {
	// SecretRef names a Secret with the entry "key". Without it, the hub makes one.
	// +optional
	SecretRef *corev1.SecretReference `json:"secretRef,omitempty"`
}

// MaximalPermissionPolicy caps what anyone but the provider may do with the exported kinds.
type MaximalPermissionPolicy struct {
	// Local makes each request pass the RBAC of the export's workspace too, with "apis.kcp.io:binding:"
	// before the name of the user and of each group.
	Local *LocalPolicy `json:"local"`
}

// LocalPolicy has no settings.
type LocalPolicy struct{}

// APIExportStatus is what an export serves. Only the hub writes it.
type APIExportStatus struct {
	// IdentityHash is set once.
	// +optional
	IdentityHash string `json:"identityHash,omitempty"`
	// ServedResources are the spec's resources, each with the last schema that was found for it.
	// +optional
	// +listType=atomic
	ServedResources []BoundResource `json:"servedResources,omitempty"`
	// +optional
	// +listType=atomic
	VirtualWorkspaces []VirtualWorkspace `json:"virtualWorkspaces,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// VirtualWorkspace is where a provider finds its consumers.
type VirtualWorkspace struct {
	// URL is followed by /clusters/* for all of them, or by /clusters/<ID> for one.
	URL string `json:"url"`
}

// APIExportList is a list of APIExports.
//
// +kubebuilder:object:root=true
type APIExportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []APIExport `json:"items"`
}
