package authz

import (
	"context"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
)

// OnExport returns an action on an export, for AllowedIn.
func OnExport(verb, name, subresource string) authorizer.AttributesRecord {
	resource := apisv1alpha2.APIExports
	return authorizer.AttributesRecord{
		ResourceRequest: true, Verb: verb, APIGroup: resource.Group, APIVersion: resource.Version, Resource: resource.Resource, Subresource: subresource, Name: name,
	}
}

// MayBind reports whether a request's user may bind the export of a name in a workspace, whether or not it exists.
func (a *Authorizer) MayBind(ctx context.Context, workspace, export string) bool {
	return workspace == corev1alpha1.Root && apisv1alpha2.BuiltInExport(export) || a.AllowedIn(ctx, workspace, OnExport("bind", export, ""))
}
