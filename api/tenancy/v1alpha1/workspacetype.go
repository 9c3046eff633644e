package v1alpha1

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// TypeAnnotation on a LogicalCluster gives its workspace's type, as in root:universal.
	TypeAnnotation = "internal.tenancy.kcp.io/type"
	// APIBindingsInitializer is the initializer by which a workspace waits for its type's default bindings.
	APIBindingsInitializer = "system:apibindings"
	// MaintainBindings is the DefaultAPIBindingLifecycle that keeps default bindings as they should be.
	MaintainBindings = "Maintain"
	// APIBindingsInitialized is the condition of a Workspace that its default bindings are bound.
	APIBindingsInitialized = "APIBindingsInitialized"
	// VirtualWorkspaceURLsReady is the condition that a type's status lists its virtual workspaces.
	VirtualWorkspaceURLsReady = "VirtualWorkspaceURLsReady"
)

// WorkspaceType is a kind of workspace: where it may be, and who must act when one is made or deleted.
// Creating a workspace needs the verb "use" on its type, and on every type which that extends.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=kcp
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="the name must be a DNS label"
// +kubebuilder:validation:XValidation:rule="!(self.metadata.name in ['any', 'system'])",message="the names any and system are reserved"
type WorkspaceType struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec WorkspaceTypeSpec `json:"spec"`
	// +optional
	Status WorkspaceTypeStatus `json:"status,omitzero"`
}

// WorkspaceTypeSpec describes a type. A change applies to workspaces that are made afterwards.
type WorkspaceTypeSpec struct {
	// Initializer keeps each new workspace in the phase Initializing until a controller removes
	// <ID of this workspace>:<this type's name> from its LogicalCluster's status.initializers.
	// +optional
	Initializer bool `json:"initializer,omitempty"`
	// Terminator keeps each deleted workspace until a controller removes that name from status.terminators.
	// +optional
	Terminator bool `json:"terminator,omitempty"`
	// InitializerPermissions are what the initializer may do in a workspace. Without any, it acts as the creator.
	// +optional
	// +listType=atomic
	InitializerPermissions []rbacv1.PolicyRule `json:"initializerPermissions,omitempty"`
	// TerminatorPermissions are the same for the terminator.
	// +optional
	// +listType=atomic
	TerminatorPermissions []rbacv1.PolicyRule `json:"terminatorPermissions,omitempty"`
	// Extend makes a workspace of this type count as one of other types too.
	// +optional
	Extend WorkspaceTypeExtension `json:"extend,omitzero"`
	// AdditionalWorkspaceLabels are put on each new Workspace that does not set them itself.
	// +optional
	AdditionalWorkspaceLabels map[string]string `json:"additionalWorkspaceLabels,omitempty"`
	// DefaultChildWorkspaceType is the type of a child that names none. It defaults to root:universal.
	// +optional
	DefaultChildWorkspaceType *WorkspaceTypeReference `json:"defaultChildWorkspaceType,omitempty"`
	// LimitAllowedChildren restricts the types of a workspace's children.
	// +optional
	LimitAllowedChildren *WorkspaceTypeSelector `json:"limitAllowedChildren,omitempty"`
	// LimitAllowedParents restricts the type of a workspace's parent.
	// +optional
	LimitAllowedParents *WorkspaceTypeSelector `json:"limitAllowedParents,omitempty"`
	// DefaultAPIBindings are bound in each new workspace before it is ready, with all their claims accepted.
	// Adding one needs the verb "bind" on its export.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	DefaultAPIBindings []APIExportReference `json:"defaultAPIBindings,omitempty"`
	// DefaultAPIBindingLifecycle with Maintain keeps those bindings as the type and the exports now have them,
	// in the workspaces that are made from then on. The default is InitializeOnly.
	// +optional
	// +kubebuilder:validation:Enum=InitializeOnly;Maintain
	DefaultAPIBindingLifecycle string `json:"defaultAPIBindingLifecycle,omitempty"`
}

// WorkspaceTypeExtension lists the types that a type extends.
type WorkspaceTypeExtension struct {
	// With is followed through the types that those extend in turn. A cycle is refused.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	With []WorkspaceTypeReference `json:"with,omitempty"`
}

// WorkspaceTypeSelector allows some types, and those that extend them.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.none) && self.none && has(self.types) && size(self.types) > 0)",message="give none or types, not both"
type WorkspaceTypeSelector struct {
	// None allows no type at all.
	// +optional
	None bool `json:"none,omitempty"`
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Types []WorkspaceTypeReference `json:"types,omitempty"`
}

// APIExportReference names an exported API.
type APIExportReference struct {
	// Path is the export's workspace. It defaults to the type's own.
	// +optional
	Path   string `json:"path,omitempty"`
	Export string `json:"export"`
}

// WorkspaceTypeStatus tells a type's controllers where to connect.
type WorkspaceTypeStatus struct {
	// +optional
	// +listType=atomic
	VirtualWorkspaces []VirtualWorkspace `json:"virtualWorkspaces,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// VirtualWorkspace is where an initializer or a terminator finds the workspaces that wait for it.
type VirtualWorkspace struct {
	// URL is followed by /clusters/* for their LogicalClusters, or by /clusters/<ID> for one workspace.
	URL string `json:"url"`
	// +kubebuilder:validation:Enum=initializing;terminating
	Type string `json:"type"`
}

// WorkspaceTypeList is a list of WorkspaceTypes.
//
// +kubebuilder:object:root=true
type WorkspaceTypeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkspaceType `json:"items"`
}
