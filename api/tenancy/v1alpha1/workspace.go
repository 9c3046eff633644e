package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
)

const (
	// OwnerAnnotation holds the creator of a Workspace as JSON. The hub sets it.
	OwnerAnnotation = "experimental.tenancy.kcp.io/owner"
	// WorkspaceFinalizer keeps a Workspace until everything in it and below it is gone.
	WorkspaceFinalizer = "core.kcp.io/logicalcluster"
	// WorkspaceInitialized is the condition that tells whether a workspace has been set up.
	WorkspaceInitialized = "WorkspaceInitialized"
	// WorkspaceContentDeleted is the condition that tells what a deletion waits for.
	WorkspaceContentDeleted = "WorkspaceContentDeleted"
)

// Workspace is a Kubernetes API of its own, nested in the workspace that holds this object.
// Deleting it deletes everything in it, its child workspaces included.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ws,categories=kcp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.spec.type.name`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.spec.URL`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Workspace struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	// +kubebuilder:default={}
	Spec WorkspaceSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={phase: Scheduling}
	Status WorkspaceStatus `json:"status,omitzero"`
}

// WorkspaceSpec may be left out: the hub fills in what it needs. No field can change afterwards.
type WorkspaceSpec struct {
	// Type defaults to the default child of the parent's type.
	// +optional
	Type *WorkspaceTypeReference `json:"type,omitempty"`
	// Cluster is the workspace's ID, which the hub chooses. No other workspace ever has it.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// URL is the workspace's address, for the server field of a kubeconfig. The hub sets it.
	// +optional
	URL string `json:"URL,omitempty"`
	// Admins start as its administrators, beside the creator. A service account that creates a workspace
	// cannot enter it, and so should name some.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Admins []WorkspaceAdmin `json:"admins,omitempty"`
}

// WorkspaceAdmin is a user or a group.
type WorkspaceAdmin struct {
	// +kubebuilder:validation:Enum=User;Group
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// WorkspaceTypeReference names a workspace type.
type WorkspaceTypeReference struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Path is the workspace that defines the type. Without it, the type is sought in the workspace that
	// holds this reference, then in its ancestors, then in the root.
	// +optional
	Path string `json:"path,omitempty"`
}

// WorkspaceStatus tells whether a workspace can be used.
type WorkspaceStatus struct {
	// Phase is Ready once the workspace accepts requests.
	// +optional
	Phase corev1alpha1.Phase `json:"phase,omitempty"`
	// Initializers are those that have yet to finish.
	// +optional
	// +listType=atomic
	Initializers []string `json:"initializers,omitempty"`
	// Terminators are those that must finish before a deletion can.
	// +optional
	// +listType=atomic
	Terminators []string `json:"terminators,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WorkspaceList is a list of Workspaces.
//
// +kubebuilder:object:root=true
type WorkspaceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Workspace `json:"items"`
}

// ParseTypeReference reads a type that is written NAME or PATH:NAME.
func ParseTypeReference(text string) WorkspaceTypeReference {
	i := strings.LastIndex(text, ":")
	return WorkspaceTypeReference{Path: text[:max(i, 0)], Name: text[i+1:]}
}

// String writes the reference as ParseTypeReference reads it.
func (r WorkspaceTypeReference) String() string { return strings.TrimPrefix(r.Path+":"+r.Name, ":") }
