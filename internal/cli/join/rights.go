package join

import (
	"context"
	"fmt"
	"path"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// right is a request that the user will make, and the verbs to make it with.
type right struct {
	authorizationv1.ResourceAttributes
	verbs []string
}

func may(group, resource, namespace, name string, verbs ...string) right {
	return right{authorizationv1.ResourceAttributes{Group: group, Resource: resource, Namespace: namespace, Name: name}, verbs}
}

// hubRights are the rights to use verbs on a Cluster and on its Secret.
func hubRights(name string, verbs ...string) []right {
	return []right{
		may(fleetv1.GroupName, fleetv1.ClusterResource.Resource, "", name, verbs...),
		may("", "secrets", fleetv1.SystemNamespace, name, verbs...),
	}
}

// requireRights fails with all the rights that the user lacks, so that one request to an admin will do.
func requireRights(ctx context.Context, api kubernetes.Interface, rights []right) error {
	var missing []string
	for _, r := range rights {
		for _, verb := range r.verbs {
			r.Verb = verb
			review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &r.ResourceAttributes}}
			review, err := api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
			if err != nil {
				return fmt.Errorf("checking your rights: %w", err)
			}
			if !review.Status.Allowed {
				missing = append(missing, r.String())
			}
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("you lack the permission to %s", strings.Join(missing, ", "))
	}
	return nil
}

func (r right) String() string {
	text := r.Verb + " " + path.Join(r.Resource, r.Subresource)
	if r.Namespace != "" {
		text += " in " + r.Namespace
	}
	return text
}
