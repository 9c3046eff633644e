package grants

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	rbacv1client "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/metadata"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// unbind takes a user out of a namespace's RoleBindings, which a team may have made for itself.
func (w writer) unbind(namespace, user string) error {
	config := w.connection.Config()
	config.Timeout = requestTimeout
	client, err := rbacv1client.NewForConfig(config)
	if err != nil {
		return err
	}
	list, err := client.RoleBindings(namespace).List(w.ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	isUser := func(subject rbacv1.Subject) bool { return subject.Kind == rbacv1.UserKind && subject.Name == user }
	for _, binding := range list.Items {
		if !slices.ContainsFunc(binding.Subjects, isUser) {
			continue
		}
		binding.Subjects = slices.DeleteFunc(binding.Subjects, isUser)
		if _, err := client.RoleBindings(namespace).Update(w.ctx, &binding, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
			return err
		}
	}
	return nil
}

// deleteCopies deletes a team's copies in some namespaces, and its cluster-scoped ones if "" is among them.
// It asks the member for its kinds, since the team's ledger forgets them with the Cluster. It does all that it
// can, and fails if it could not look everywhere.
func (w writer) deleteCopies(owner stamp.Owner, namespaces []string) error {
	config := w.connection.Config()
	config.Timeout = requestTimeout
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	lister, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	served, failure := kinds.ServerPreferredResources()
	for _, kind := range deletable(served, slices.Contains(namespaces, "")) {
		list, err := lister.Resource(kind.GroupVersionResource()).List(w.ctx, metav1.ListOptions{LabelSelector: owner.Labels().String()})
		if err != nil {
			// Nothing can have been sent of a kind that the hub may not list.
			if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
				failure = cmp.Or(failure, err)
			}
			continue
		}
		for _, object := range list.Items {
			if slices.Contains(namespaces, object.Namespace) && owner.Made(kind.GroupKind(), &object) && !stamp.Protected(kind.GroupKind(), &object) {
				failure = cmp.Or(failure, w.delete(kind, object.Namespace, object.Name, &metav1.Preconditions{UID: &object.UID}))
			}
		}
	}
	return failure
}

func deletable(served []*metav1.APIResourceList, clusterScoped bool) []member.Kind {
	var kinds []member.Kind
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch", "delete"}}, served) {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if err == nil && (resource.Namespaced || clusterScoped) && !strings.Contains(resource.Name, "/") {
				kinds = append(kinds, member.Kind{GroupVersionKind: version.WithKind(resource.Kind), Resource: resource.Name})
			}
		}
	}
	return kinds
}
