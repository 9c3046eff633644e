// Package v1alpha1 holds the kinds of fleet.atoll.dev: the clusters that are joined to a workspace,
// and what is placed on them. A field is in a schema only once it works.
//
// +kubebuilder:object:generate=true
// +groupName=fleet.atoll.dev
package v1alpha1
