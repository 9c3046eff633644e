// Package v1alpha1 holds the tenancy.kcp.io kinds, which are wire-compatible with kcp's.
//
// +kubebuilder:object:generate=true
// +groupName=tenancy.kcp.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the API group and version of this package's kinds.
	GroupVersion = schema.GroupVersion{Group: "tenancy.kcp.io", Version: "v1alpha1"}
	// Workspaces is the resource that serves Workspace.
	Workspaces = GroupVersion.WithResource("workspaces")
	// WorkspaceTypes is the resource that serves WorkspaceType.
	WorkspaceTypes = GroupVersion.WithResource("workspacetypes")
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Workspace{}, &WorkspaceList{}, &WorkspaceType{}, &WorkspaceTypeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
