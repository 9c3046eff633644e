package credentials

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
)

// Roles returns the role that lets whoever may view a namespace read its requests. No default role but
// cluster-admin writes them, since a request can ask for anything in the cloud.
func Roles() []rbacv1.ClusterRole {
	return []rbacv1.ClusterRole{{
		ObjectMeta: metav1.ObjectMeta{
			Name:   "system:atoll:credentials:aggregate-to-view",
			Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-view": "true"},
		},
		Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{requestv1.GroupName}, Resources: []string{requestv1.RequestResource.Resource}, Verbs: []string{"get", "list", "watch"},
		}},
	}}
}

// authorize returns a Forbidden error unless a user has a right.
func authorize(ctx context.Context, a authorizer.Authorizer, u user.Info, verb string, resource schema.GroupResource, namespace, name string) error {
	attributes := authorizer.AttributesRecord{
		User: u, Verb: verb, ResourceRequest: true, APIGroup: resource.Group, Resource: resource.Resource, Namespace: namespace, Name: name,
	}
	decision, reason, _ := a.Authorize(ctx, attributes)
	if decision == authorizer.DecisionAllow {
		return nil
	}
	return responsewriters.ForbiddenStatusError(attributes, reason)
}
