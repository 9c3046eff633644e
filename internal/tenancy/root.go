package tenancy

import (
	"context"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

// The types that a new hub has in its root.
const (
	universalType    = "universal"
	rootType         = "root"
	organizationType = "organization"
	teamType         = "team"
	homeType         = "home"
)

// everyonesRole is the role, and the binding, that give every signed-in user their rights in the root.
const everyonesRole = "system:atoll:root-user"

func inRoot(name string) types.Reference { return types.Reference{Path: corev1alpha1.Root, Name: name} }

// CreateRoot makes the root workspace with its types, unless it has been made. It must run before the
// controllers: once they have marked the root ready, what it holds is the administrator's to change.
func (t *Tenancy) CreateRoot(ctx context.Context) error {
	view := t.runtime.View(ctx)
	if root, exists := t.directory.Describe(view, corev1alpha1.Root); exists && root.Status.Phase != "" {
		return nil
	}
	if err := createInRoot(view, t.directory.LogicalClusters, newLogicalCluster(corev1alpha1.Root, corev1alpha1.Root, inRoot(rootType))); err != nil {
		return err
	}
	return errors.Join(
		createInRoot(view, t.types.Table, rootTypes()...),
		createInRoot(view, reconcile.NewStored[*rbacv1.ClusterRole](t.runtime, rbacv1.SchemeGroupVersion.WithResource("clusterroles")), rootRole()),
		createInRoot(view, t.bindings, clusterBinding(everyonesRole, everyonesRole, rbacv1.GroupKind, user.AllAuthenticated)),
		t.createKubeFedType(view),
	)
}

func createInRoot[T store.Typed](view *reconcile.Pass, table *reconcile.Stored[T], objects ...T) error {
	for _, object := range objects {
		if _, err := table.Create(view, corev1alpha1.Root, object); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return nil
}

func rootTypes() []*tenancyv1alpha1.WorkspaceType {
	derived := func(name string, parents ...types.Reference) *tenancyv1alpha1.WorkspaceType {
		return &tenancyv1alpha1.WorkspaceType{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: tenancyv1alpha1.WorkspaceTypeSpec{
			Extend:              tenancyv1alpha1.WorkspaceTypeExtension{With: []types.Reference{inRoot(universalType)}},
			LimitAllowedParents: &tenancyv1alpha1.WorkspaceTypeSelector{None: len(parents) == 0, Types: parents},
		}}
	}
	root := derived(rootType)
	root.Spec.DefaultChildWorkspaceType = new(inRoot(organizationType))
	return []*tenancyv1alpha1.WorkspaceType{
		{ObjectMeta: metav1.ObjectMeta{Name: universalType}},
		root,
		derived(organizationType, inRoot(rootType)),
		derived(teamType, inRoot(organizationType), inRoot(teamType)),
		derived(homeType),
	}
}

// rootRole does not allow listing the root's workspaces, which would tell of those that a user may not enter.
func rootRole() *rbacv1.ClusterRole {
	tenancy := []string{tenancyv1alpha1.GroupVersion.Group}
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: everyonesRole}, Rules: []rbacv1.PolicyRule{
		{APIGroups: tenancy, Resources: []string{"workspacetypes"}, Verbs: []string{"get", "list", "watch"}},
		{APIGroups: tenancy, Resources: []string{"workspacetypes"}, Verbs: []string{"use"}, ResourceNames: []string{universalType, organizationType, teamType}},
		{APIGroups: tenancy, Resources: []string{"workspaces"}, Verbs: []string{"get"}, ResourceNames: []string{homeName}},
	}}
}
