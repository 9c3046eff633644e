package tenancy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/admit"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tenancy/types"
)

const idLength = 16

func (t *Tenancy) admitWorkspace(ctx context.Context, a admission.Attributes, workspace *tenancyv1alpha1.Workspace) error {
	if workspace.Spec.Type != nil && workspace.Spec.Type.Name == "" {
		workspace.Spec.Type = nil
	}
	if a.GetOperation() == admission.Update {
		old, err := admit.Typed[*tenancyv1alpha1.Workspace](a.GetOldObject())
		if err != nil {
			return err
		}
		return keepHubsFields(ctx, workspace, old)
	}
	if err := t.settleType(ctx, workspace); err != nil {
		return admission.NewForbidden(a, err)
	}
	if authz.IsLocal(ctx) && !authz.IsOnBehalf(ctx) && len(workspace.Spec.Admins) == 0 {
		warning.AddWarning(ctx, "", "its creator exists only in this workspace and cannot enter the new one; name its administrators in spec.admins")
	}
	return t.setHubsFields(ctx, workspace)
}

// settleType finds a new workspace's type, checks that it may be used here, and applies it.
func (t *Tenancy) settleType(ctx context.Context, workspace *tenancyv1alpha1.Workspace) error {
	view, parent := t.runtime.View(ctx), store.WorkspaceFrom(ctx)
	if cluster, exists := t.directory.Describe(view, parent); !exists || cluster.DeletionTimestamp != nil {
		return errors.New("its parent is being deleted")
	}
	parentTypes, err := t.types.Of(view, parent)
	if err != nil {
		return err
	}
	from, reference := parent, inRoot(universalType)
	if workspace.Spec.Type != nil {
		reference = *workspace.Spec.Type
	} else if len(parentTypes) > 0 && parentTypes[0].Spec.DefaultChildWorkspaceType != nil {
		from, reference = parentTypes[0].Workspace, *parentTypes[0].Spec.DefaultChildWorkspaceType
	}
	lineage, err := t.usableLineage(ctx, from, reference)
	if err != nil {
		return err
	}
	workspace.Spec.Type = &types.Reference{Name: lineage[0].Name, Path: lineage[0].Path}
	for _, kind := range lineage {
		for key, value := range kind.Spec.AdditionalWorkspaceLabels {
			if _, set := workspace.Labels[key]; !set {
				metav1.SetMetaDataLabel(&workspace.ObjectMeta, key, value)
			}
		}
	}
	return t.types.CheckPlace(view, parentTypes, lineage)
}

// usableLineage returns a type and those that it extends, if the user may use them all. One that the
// user may not use looks like one that does not exist, because its path could tell of a workspace.
func (t *Tenancy) usableLineage(ctx context.Context, from string, reference types.Reference) ([]types.Type, error) {
	view := t.runtime.View(ctx)
	mayNotUse := func(kind types.Type) bool {
		return !t.authorizer.AllowedIn(ctx, kind.Workspace, onType("use", kind.Name))
	}
	own, found := t.types.Find(view, from, reference)
	if !found || mayNotUse(own) {
		return nil, fmt.Errorf(`workspace type %s does not exist, or you lack the verb "use" on it`, reference)
	}
	lineage, err := t.types.Lineage(view, own)
	if err != nil || slices.ContainsFunc(lineage[1:], mayNotUse) {
		return nil, fmt.Errorf(`workspace type %s extends a type that does not exist, or on which you lack the verb "use"`, own)
	}
	return lineage, nil
}

func onType(verb, name string) authorizer.AttributesRecord {
	resource := tenancyv1alpha1.WorkspaceTypes
	return authorizer.AttributesRecord{ResourceRequest: true, Verb: verb, APIGroup: resource.Group, APIVersion: resource.Version, Resource: resource.Resource, Name: name}
}

func (t *Tenancy) setHubsFields(ctx context.Context, workspace *tenancyv1alpha1.Workspace) error {
	parent := store.WorkspaceFrom(ctx)
	owner, err := json.Marshal(creatorOf(ctx))
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&workspace.ObjectMeta, tenancyv1alpha1.OwnerAnnotation, string(owner))
	metav1.SetMetaDataAnnotation(&workspace.ObjectMeta, corev1alpha1.ClusterAnnotation, parent)
	if !slices.Contains(workspace.Finalizers, tenancyv1alpha1.WorkspaceFinalizer) {
		workspace.Finalizers = append(workspace.Finalizers, tenancyv1alpha1.WorkspaceFinalizer)
	}
	workspace.Spec.Cluster = strings.ToLower(rand.Text()[:idLength])
	workspace.Spec.URL = t.url(t.childPath(t.runtime.View(ctx), parent, workspace.Name))
	return nil
}

// creatorOf returns the request's user as a new workspace knows them. A service account's plain name
// would mean another account there.
func creatorOf(ctx context.Context) corev1alpha1.Creator {
	u := authz.Abroad(ctx)
	return corev1alpha1.Creator{Username: u.GetName(), UID: u.GetUID(), Groups: u.GetGroups()}
}

// keepHubsFields keeps the hub's fields where an edit leaves them out, and refuses to change them.
func keepHubsFields(ctx context.Context, workspace, old *tenancyv1alpha1.Workspace) error {
	for _, key := range []string{tenancyv1alpha1.OwnerAnnotation, corev1alpha1.ClusterAnnotation} {
		metav1.SetMetaDataAnnotation(&workspace.ObjectMeta, key, old.Annotations[key])
	}
	if !authn.IsHub(ctx) {
		workspace.Spec.URL = old.Spec.URL
	}
	var problems field.ErrorList
	if id := workspace.Spec.Cluster; id != "" && id != old.Spec.Cluster {
		problems = append(problems, field.Invalid(field.NewPath("spec", "cluster"), id, "a workspace's ID cannot change"))
	}
	if kind := workspace.Spec.Type; kind != nil && (kind.Name != old.Spec.Type.Name || kind.Path != "" && kind.Path != old.Spec.Type.Path) {
		problems = append(problems, field.Invalid(field.NewPath("spec", "type"), kind.String(), "a workspace's type cannot change"))
	}
	if admins := workspace.Spec.Admins; len(admins) > 0 && !slices.Equal(admins, old.Spec.Admins) {
		problems = append(problems, field.Forbidden(field.NewPath("spec", "admins"), "they are only the first ones; edit the ClusterRoleBinding "+adminBinding+" inside the workspace"))
	}
	workspace.Spec.Cluster, workspace.Spec.Type, workspace.Spec.Admins = old.Spec.Cluster, old.Spec.Type, old.Spec.Admins
	return invalid(workspace.Name, problems)
}

func checkName(name string) error {
	var problems field.ErrorList
	for _, problem := range validation.IsDNS1123Label(name) {
		problems = append(problems, field.Invalid(field.NewPath("metadata", "name"), name, problem))
	}
	return invalid(name, problems)
}

func invalid(name string, problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(tenancyv1alpha1.GroupVersion.WithKind("Workspace").GroupKind(), name, problems)
}
