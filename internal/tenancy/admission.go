package tenancy

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/admit"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

// Handles accepts every operation.
func (t *Tenancy) Handles(admission.Operation) bool { return true }

// Admit fills in the fields that are the hub's. It must run after every other mutation, so that nobody
// can point a Workspace at another's ID.
func (t *Tenancy) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	object, ok := a.GetObject().(*unstructured.Unstructured)
	switch {
	case !ok || a.GetSubresource() != "":
		return nil
	case a.GetResource() == tenancyv1alpha1.Workspaces:
		return admit.Edit(object, func(workspace *tenancyv1alpha1.Workspace) error { return t.admitWorkspace(ctx, a, workspace) })
	case a.GetResource() == tenancyv1alpha1.WorkspaceTypes:
		return admit.Edit(object, func(kind *tenancyv1alpha1.WorkspaceType) error { return t.admitType(ctx, a, kind) })
	}
	return nil
}

// Validate checks the name of a new Workspace, and guards LogicalClusters.
func (t *Tenancy) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	switch {
	case a.GetResource() == corev1alpha1.LogicalClusters && !authn.IsHub(ctx):
		return checkClusterWrite(ctx, a)
	case a.GetResource() == tenancyv1alpha1.Workspaces && a.GetOperation() == admission.Create:
		if err := t.checkDepth(ctx); err != nil {
			return err
		}
		return checkName(a.GetObject().(metav1.Object).GetName())
	}
	return nil
}

func (t *Tenancy) admitType(ctx context.Context, a admission.Attributes, kind *tenancyv1alpha1.WorkspaceType) error {
	view, workspace := t.runtime.View(ctx), store.WorkspaceFrom(ctx)
	if t.types.ExtendsItself(view, types.Type{WorkspaceType: kind, Workspace: workspace}) {
		return admission.NewForbidden(a, errors.New("spec.extend makes a cycle: the type would extend itself"))
	}
	if problems := metav1validation.ValidateLabels(kind.Spec.AdditionalWorkspaceLabels, field.NewPath("spec", "additionalWorkspaceLabels")); len(problems) > 0 {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), kind.Name, problems)
	}
	if err := t.checkDefaultBindings(ctx, a, kind); err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&kind.ObjectMeta, corev1alpha1.ClusterAnnotation, workspace)
	metav1.SetMetaDataAnnotation(&kind.ObjectMeta, corev1alpha1.PathAnnotation, t.directory.PathOf(view, workspace))
	return nil
}

// checkClusterWrite lets an initializer or a terminator remove itself. The hub's administrators may
// remove any, for when its controller is gone, may delete a home, and set limits.
func checkClusterWrite(ctx context.Context, a admission.Attributes) error {
	refusal := admission.NewForbidden(a, errors.New("only the hub writes it; create or delete the Workspace in the parent instead"))
	if a.GetOldObject() == nil {
		return refusal
	}
	old, err := admit.Typed[*corev1alpha1.LogicalCluster](a.GetOldObject())
	isAdmin := authz.IsHubAdmin(a.GetUserInfo())
	switch {
	case err != nil:
		return err
	case a.GetOperation() == admission.Delete && isAdmin && old.Spec.Owner == nil && store.WorkspaceFrom(ctx) != corev1alpha1.Root:
		return nil
	case a.GetOperation() == admission.Update && a.GetSubresource() == "" && isAdmin:
		return checkLimitsEdit(a, old)
	case a.GetSubresource() != "status":
		return refusal
	}
	updated, err := admit.Typed[*corev1alpha1.LogicalCluster](a.GetObject())
	if err != nil {
		return err
	}
	f, _ := ctx.Value(finisherKey{}).(finisher)
	for _, s := range stages() {
		kept := sets.New(*s.list(&updated.Status)...)
		*s.list(&old.Status) = slices.DeleteFunc(*s.list(&old.Status), func(controller string) bool {
			return !kept.Has(controller) && (isAdmin || s.name == f.name && controller == f.controller)
		})
	}
	if !equality.Semantic.DeepEqual(old.Status, updated.Status) {
		return admission.NewForbidden(a, errors.New("the only change allowed is that an initializer or a terminator removes itself, through its virtual workspace"))
	}
	return nil
}
