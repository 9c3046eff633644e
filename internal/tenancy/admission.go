package tenancy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
)

const idLength = 16

// Handles accepts every operation.
func (t *Tenancy) Handles(admission.Operation) bool { return true }

// Admit fills in the fields of a Workspace that are the hub's. It must run after every other mutation,
// so that nobody can point a Workspace at another's ID.
func (t *Tenancy) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	object, ok := a.GetObject().(*unstructured.Unstructured)
	if !ok || a.GetResource() != tenancyv1alpha1.Workspaces || a.GetSubresource() != "" {
		return nil
	}
	workspace, err := typed(object)
	if err != nil {
		return err
	}
	if a.GetOperation() == admission.Create {
		err = t.admitNew(ctx, workspace, a.GetUserInfo())
	} else {
		err = admitEdit(ctx, workspace, a.GetOldObject().(*unstructured.Unstructured))
	}
	if err != nil {
		return err
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(workspace)
	return err
}

func typed(object *unstructured.Unstructured) (*tenancyv1alpha1.Workspace, error) {
	workspace := &tenancyv1alpha1.Workspace{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, workspace); err != nil {
		return nil, apierrors.NewBadRequest("this is not a valid Workspace: " + err.Error())
	}
	return workspace, nil
}

func (t *Tenancy) admitNew(ctx context.Context, workspace *tenancyv1alpha1.Workspace, creator user.Info) error {
	parent := store.WorkspaceFrom(ctx)
	owner, err := json.Marshal(creatorOf(creator, parent))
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
	if workspace.Spec.Type == nil {
		workspace.Spec.Type = &tenancyv1alpha1.WorkspaceTypeReference{Name: "universal", Path: corev1alpha1.Root}
	}
	return nil
}

// creatorOf names a service account together with its workspace. Its plain name would mean another
// account in the new workspace.
func creatorOf(u user.Info, workspace string) corev1alpha1.Creator {
	name := u.GetName()
	if account, ok := strings.CutPrefix(name, serviceaccount.ServiceAccountUsernamePrefix); ok {
		name = "system:kcp:serviceaccount:" + workspace + ":" + account
	}
	return corev1alpha1.Creator{Username: name, UID: u.GetUID(), Groups: u.GetGroups()}
}

// admitEdit keeps the hub's fields where an edit leaves them out, and refuses to change them.
func admitEdit(ctx context.Context, workspace *tenancyv1alpha1.Workspace, oldObject *unstructured.Unstructured) error {
	old, err := typed(oldObject)
	if err != nil {
		return err
	}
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
		problems = append(problems, field.Invalid(field.NewPath("spec", "type"), kind.Name, "a workspace's type cannot change"))
	}
	workspace.Spec.Cluster, workspace.Spec.Type = old.Spec.Cluster, old.Spec.Type
	return invalid(workspace.Name, problems)
}

// Validate checks the name of a new Workspace, and keeps LogicalClusters to the hub.
func (t *Tenancy) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	switch {
	case a.GetResource() == corev1alpha1.LogicalClusters && !authn.IsHub(ctx):
		return admission.NewForbidden(a, errors.New("only the hub writes it; create or delete the Workspace in the parent instead"))
	case a.GetResource() == tenancyv1alpha1.Workspaces && a.GetOperation() == admission.Create:
		var problems field.ErrorList
		name := a.GetObject().(metav1.Object).GetName()
		for _, problem := range validation.IsDNS1123Label(name) {
			problems = append(problems, field.Invalid(field.NewPath("metadata", "name"), name, problem))
		}
		return invalid(name, problems)
	}
	return nil
}

func invalid(name string, problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(tenancyv1alpha1.GroupVersion.WithKind("Workspace").GroupKind(), name, problems)
}
