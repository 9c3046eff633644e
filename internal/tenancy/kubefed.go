package tenancy

import (
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

const (
	// kubeFedType has an initializer, by which the feature of that name knows its workspaces.
	kubeFedType = "kubefed"
	kubeFedRole = "system:atoll:kubefed-user"
	// kubeFedAdded on the root's LogicalCluster says that the type has been added, and is now the administrator's.
	kubeFedAdded = "atoll.dev/kubefed-type-added"
)

// addKubeFedTypeOnce has the leader give that type to the root of a hub that is older than it.
func (t *Tenancy) addKubeFedTypeOnce() {
	lacking := t.directory.LogicalClusters.Where(func(cluster *corev1alpha1.LogicalCluster) bool {
		return cluster.Annotations[corev1alpha1.PathAnnotation] == corev1alpha1.Root && cluster.Annotations[kubeFedAdded] == ""
	})
	reconcile.Register(t.runtime, reconcile.Controller[store.Key]{Name: "kubefed workspace type", Run: func(pass *reconcile.Pass, _ store.Key) error {
		root, exists := t.directory.Describe(pass, corev1alpha1.Root)
		if !exists || root.Annotations[kubeFedAdded] != "" {
			return nil
		}
		if err := t.createKubeFedType(pass); err != nil {
			return err
		}
		root = root.DeepCopy()
		metav1.SetMetaDataAnnotation(&root.ObjectMeta, kubeFedAdded, "true")
		_, err := t.directory.LogicalClusters.Update(pass, corev1alpha1.Root, root)
		return err
	}}, lacking)
}

func (t *Tenancy) createKubeFedType(view *reconcile.Pass) error {
	kind := &tenancyv1alpha1.WorkspaceType{ObjectMeta: metav1.ObjectMeta{Name: kubeFedType}, Spec: tenancyv1alpha1.WorkspaceTypeSpec{
		Initializer: true, Extend: tenancyv1alpha1.WorkspaceTypeExtension{With: []types.Reference{inRoot(universalType)}},
	}}
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: kubeFedRole}, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{tenancyv1alpha1.GroupVersion.Group}, Resources: []string{"workspacetypes"}, Verbs: []string{"use"}, ResourceNames: []string{kubeFedType},
	}}}
	return errors.Join(
		createInRoot(view, t.types.Table, kind),
		createInRoot(view, reconcile.NewStored[*rbacv1.ClusterRole](t.runtime, rbacv1.SchemeGroupVersion.WithResource("clusterroles")), role),
		createInRoot(view, t.bindings, clusterBinding(kubeFedRole, kubeFedRole, rbacv1.GroupKind, user.AllAuthenticated)),
	)
}
