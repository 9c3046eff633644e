// Package v1alpha1 holds CloudAccount, from which a workspace's CredentialsRequests are served.
//
// +kubebuilder:object:generate=true
// +groupName=credentials.atoll.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group of this package's kinds.
const GroupName = "credentials.atoll.dev"

var (
	// SchemeGroupVersion is the group and version of this package's kinds.
	SchemeGroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}
	// AccountResource is where CloudAccounts are served.
	AccountResource = SchemeGroupVersion.WithResource("cloudaccounts")
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion, &CloudAccount{}, &CloudAccountList{})
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
