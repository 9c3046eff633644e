package v1alpha2

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// BindingFinalizer keeps a deleted binding until its objects are gone.
const BindingFinalizer = "apis.kcp.io/apibinding-finalizer"

// The phases of an APIBinding.
const (
	PhaseBinding = "Binding"
	PhaseBound   = "Bound"
)

// The conditions of an APIBinding.
const (
	// Ready is the same as InitialBindingCompleted.
	Ready = "Ready"
	// InitialBindingCompleted tells that the binding has been up to date once. It stays true.
	InitialBindingCompleted = "InitialBindingCompleted"
	// BindingUpToDate tells that the workspace serves each exported resource with its present schema.
	BindingUpToDate = "BindingUpToDate"
	// APIExportValid tells that the export exists, with its identity and its schemas.
	APIExportValid = "APIExportValid"
	// PermissionClaimsValid tells that each accepted claim is one that the export makes.
	PermissionClaimsValid = "PermissionClaimsValid"
	// PermissionClaimsApplied tells that the provider has what those claims give it.
	PermissionClaimsApplied = "PermissionClaimsApplied"
	// BindingResourceDeleteSuccess is false while a deleted binding waits for its objects.
	BindingResourceDeleteSuccess = "BindingResourceDeleteSuccess"
)

// APIBinding makes a workspace serve the resources of an export. Deleting it deletes their objects.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name=Path,type=string,JSONPath=`.spec.reference.export.path`
// +kubebuilder:printcolumn:name=Export,type=string,JSONPath=`.spec.reference.export.name`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Up-to-date,type=string,JSONPath=`.status.conditions[?(@.type=="BindingUpToDate")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type APIBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec APIBindingSpec `json:"spec"`
	// +optional
	Status APIBindingStatus `json:"status,omitzero"`
}

// APIBindingSpec names an export, and answers its claims.
type APIBindingSpec struct {
	Reference BindingReference `json:"reference"`
	// PermissionClaims give the provider nothing unless they are Accepted.
	// +optional
	// +listType=map
	// +listMapKey=group
	// +listMapKey=resource
	// +listMapKey=identityHash
	// +kubebuilder:validation:MaxItems=256
	PermissionClaims []AcceptablePermissionClaim `json:"permissionClaims,omitempty"`
}

// BindingReference is what a binding binds.
type BindingReference struct {
	Export ExportReference `json:"export"`
}

// ExportReference names an APIExport.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the export cannot change"
type ExportReference struct {
	// Path is the export's workspace, such as root:platform. It defaults to this one.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$`
	Path string `json:"path,omitempty"`
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// String returns the reference as in root:platform:databases.
func (r ExportReference) String() string {
	if r.Path == "" {
		return r.Name
	}
	return r.Path + ":" + r.Name
}

// BuiltInExport reports whether the export of this name in the root is one of kcp's whose binding gives a
// workspace nothing that it does not have here.
func BuiltInExport(name string) bool { return name == "tenancy.kcp.io" || name == "topology.kcp.io" }

// APIBindingStatus is what a binding gives its workspace and its provider. Only the hub writes it.
type APIBindingStatus struct {
	// +optional
	// +kubebuilder:validation:Enum=Binding;Bound
	Phase string `json:"phase,omitempty"`
	// APIExportClusterName is the ID of the export's workspace.
	// +optional
	APIExportClusterName string `json:"apiExportClusterName,omitempty"`
	// IdentityHash is that of the export when it was first found. The binding follows no export with another.
	// +optional
	IdentityHash string `json:"identityHash,omitempty"`
	// BoundResources stay served until the binding is deleted, whatever becomes of the export.
	// +optional
	// +listType=atomic
	BoundResources []BoundResource `json:"boundResources,omitempty"`
	// ExportPermissionClaims are all that the export asks for.
	// +optional
	// +listType=atomic
	ExportPermissionClaims []ExportedClaim `json:"exportPermissionClaims,omitempty"`
	// AppliedPermissionClaims are what the provider has.
	// +optional
	// +listType=atomic
	AppliedPermissionClaims []ScopedPermissionClaim `json:"appliedPermissionClaims,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// BoundResource is a resource, and the schema that it is served with.
type BoundResource struct {
	Group    string      `json:"group"`
	Resource string      `json:"resource"`
	Schema   BoundSchema `json:"schema"`
	// StorageVersions are those in which objects may be stored.
	// +optional
	// +listType=atomic
	StorageVersions []string `json:"storageVersions,omitempty"`
}

// GroupResource returns the name of the resource.
func (r BoundResource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Resource}
}

// FindResource returns the entry for a resource, and whether there is one.
func FindResource(resources []BoundResource, name schema.GroupResource) (BoundResource, bool) {
	if i := slices.IndexFunc(resources, func(r BoundResource) bool { return r.GroupResource() == name }); i >= 0 {
		return resources[i], true
	}
	return BoundResource{}, false
}

// BoundSchema names an APIResourceSchema, which may have been deleted since.
type BoundSchema struct {
	Name string `json:"name"`
	UID  string `json:"UID"`
	// IdentityHash is that under which the objects are stored.
	IdentityHash string `json:"identityHash"`
}

// APIBindingList is a list of APIBindings.
//
// +kubebuilder:object:root=true
type APIBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []APIBinding `json:"items"`
}
