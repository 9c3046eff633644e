// Package v1 holds CredentialsRequest, in the form in which OpenShift serves it.
//
// +kubebuilder:object:generate=true
// +groupName=cloudcredential.openshift.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group of this package's kinds.
const GroupName = "cloudcredential.openshift.io"

var (
	// SchemeGroupVersion is the group and version of this package's kinds.
	SchemeGroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1"}
	// RequestResource is where CredentialsRequests are served.
	RequestResource = SchemeGroupVersion.WithResource("credentialsrequests")
	// RequestKind is their kind.
	RequestKind = SchemeGroupVersion.WithKind("CredentialsRequest")
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion, &CredentialsRequest{}, &CredentialsRequestList{})
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
