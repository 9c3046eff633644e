// Package v1alpha1 holds the core.kcp.io kinds, which are wire-compatible with kcp's.
//
// +kubebuilder:object:generate=true
// +groupName=core.kcp.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the API group and version of this package's kinds.
	GroupVersion = schema.GroupVersion{Group: "core.kcp.io", Version: "v1alpha1"}
	// LogicalClusters is the resource that serves LogicalCluster.
	LogicalClusters = GroupVersion.WithResource("logicalclusters")
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &LogicalCluster{}, &LogicalClusterList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
