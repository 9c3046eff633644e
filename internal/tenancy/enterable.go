package tenancy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	directoryv1 "github.com/atoll-dev/atoll/api/directory/v1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/store"
)

// entrants finds the workspaces whose bindings name a user or a group, which are all that they could enter.
type entrants struct {
	clusterWide *reconcile.Index[subject, store.Key, *rbacv1.ClusterRoleBinding]
	namespaced  *reconcile.Index[subject, store.Key, *rbacv1.RoleBinding]
}

type subject struct{ kind, name string }

func newEntrants(runtime *reconcile.Runtime, clusterBindings *reconcile.Stored[*rbacv1.ClusterRoleBinding]) entrants {
	bindings := reconcile.NewStored[*rbacv1.RoleBinding](runtime, rbacv1.SchemeGroupVersion.WithResource("rolebindings"))
	return entrants{
		clusterWide: reconcile.NewStoredIndex(clusterBindings, func(_ store.Key, b *rbacv1.ClusterRoleBinding) []subject { return people(b.Subjects) }),
		namespaced:  reconcile.NewStoredIndex(bindings, func(_ store.Key, b *rbacv1.RoleBinding) []subject { return people(b.Subjects) }),
	}
}

func people(subjects []rbacv1.Subject) []subject {
	var found []subject
	for _, s := range subjects {
		if s.Kind != rbacv1.ServiceAccountKind {
			found = append(found, subject{s.Kind, s.Name})
		}
	}
	return found
}

func (e entrants) workspacesNaming(view *reconcile.Pass, u user.Info) sets.Set[string] {
	subjects := []subject{{rbacv1.UserKind, u.GetName()}}
	for _, group := range u.GetGroups() {
		subjects = append(subjects, subject{rbacv1.GroupKind, group})
	}
	workspaces := sets.New(corev1alpha1.Root)
	for _, s := range subjects {
		for _, binding := range slices.Concat(e.clusterWide.Keys(view, s), e.namespaced.Keys(view, s)) {
			workspaces.Insert(binding.Workspace)
		}
	}
	return workspaces
}

// serveEnterable lists the workspaces that the user may enter, wherever they are.
func (t *Tenancy) serveEnterable(w http.ResponseWriter, r *http.Request) {
	view, err := t.runtime.Settled(r.Context())
	if err != nil {
		fail(w, r, err)
		return
	}
	var list directoryv1.List
	for _, id := range t.enterable(view) {
		if cluster, exists := t.directory.Describe(view, id); exists {
			path := cluster.Annotations[corev1alpha1.PathAnnotation]
			list.Items = append(list.Items, directoryv1.Entry{
				Path: path, ID: id, Type: cluster.Annotations[tenancyv1alpha1.TypeAnnotation], Phase: string(cluster.Status.Phase), URL: t.url(path),
				Created: cluster.CreationTimestamp,
			})
		}
	}
	slices.SortFunc(list.Items, func(a, b directoryv1.Entry) int { return cmp.Compare(a.Path, b.Path) })
	responsewriters.WriteRawJSON(http.StatusOK, list, w)
}

// EnterableChildren returns a handler that lists those Workspaces of the request's workspace which the
// user may enter. It is how "kubectl ws tree" starts from the root, and tells of no other workspace.
func (t *Tenancy) EnterableChildren() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		list, err := t.enterableChildren(r)
		if err != nil {
			fail(w, r, err)
			return
		}
		responsewriters.WriteRawJSON(http.StatusOK, list, w)
	})
}

func (t *Tenancy) enterableChildren(r *http.Request) (*tenancyv1alpha1.WorkspaceList, error) {
	byLabel, labelErr := labels.Parse(r.FormValue("labelSelector"))
	byField, fieldErr := fields.ParseSelector(r.FormValue("fieldSelector"))
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	view, err := t.runtime.Settled(r.Context())
	if err != nil {
		return nil, err
	}
	list := &tenancyv1alpha1.WorkspaceList{TypeMeta: metav1.TypeMeta{APIVersion: tenancyv1alpha1.GroupVersion.String(), Kind: "WorkspaceList"}, Items: []tenancyv1alpha1.Workspace{}}
	for _, id := range t.enterable(view) {
		cluster, exists := t.directory.Describe(view, id)
		if !exists || cluster.Spec.Owner == nil || cluster.Spec.Owner.Cluster != store.WorkspaceFrom(view) {
			continue
		}
		child, exists := t.directory.Workspaces.Get(view, store.Key{Workspace: cluster.Spec.Owner.Cluster, Name: cluster.Spec.Owner.Name})
		if exists && byLabel.Matches(labels.Set(child.Labels)) && byField.Matches(fields.Set{"metadata.name": child.Name}) {
			list.Items = append(list.Items, *child)
		}
	}
	slices.SortFunc(list.Items, func(a, b tenancyv1alpha1.Workspace) int { return cmp.Compare(a.Name, b.Name) })
	return list, nil
}

func (t *Tenancy) enterable(view *reconcile.Pass) []string {
	u, _ := request.UserFrom(view)
	switch {
	case authz.IsLocal(view):
		return []string{store.WorkspaceFrom(view)}
	case authz.IsHubAdmin(u):
		return t.runtime.Store().Workspaces()
	}
	return slices.DeleteFunc(t.entrants.workspacesNaming(view, u).UnsortedList(), func(id string) bool {
		return !t.authorizer.MayEnter(store.WithWorkspace(context.Background(), id), u)
	})
}
