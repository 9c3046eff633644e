package sharing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/admit"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
)

// labelsKey holds, in the context of a provider's request, the labels that the consumer's selector asks for.
type labelsKey struct{}

// Handles accepts the operations that write an object.
func (s *Sharing) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// Admit fills in the metadata that is the hub's. It runs before a workspace's own webhooks, which want to see
// it, and again after them, so that they cannot change it.
func (s *Sharing) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	object, ok := a.GetObject().(metav1.Object)
	if !ok || a.GetSubresource() != "" {
		return nil
	}
	if wanted, _ := ctx.Value(labelsKey{}).(map[string]string); len(wanted) > 0 {
		object.SetLabels(labels.Merge(wanted, object.GetLabels()))
	}
	view, workspace, resource := s.runtime.View(ctx), store.WorkspaceFrom(ctx), a.GetResource().GroupResource()
	own := labels.Set{corev1alpha1.ClusterAnnotation: workspace}
	switch {
	case resource == apis.APIBindings.GroupResource() || resource == apis.APIExports.GroupResource():
		own[corev1alpha1.PathAnnotation] = s.directory.PathOf(view, workspace)
	case resource.Group == apis.GroupVersion.Group:
	case s.catalog.IsBuiltInGroup(resource.Group):
		return nil
	default:
		if defined, _ := s.catalog.Defined(view, workspace, resource); defined.Binding == nil {
			return nil
		}
	}
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), own))
	if resource == apis.APIBindings.GroupResource() {
		return s.admitBinding(ctx, a, object)
	}
	return nil
}

func (s *Sharing) admitBinding(ctx context.Context, a admission.Attributes, object metav1.Object) error {
	// The reference is the same in both versions.
	binding, err := admit.Typed[*apis.APIBinding](a.GetObject())
	if err != nil {
		return err
	}
	grantedIn := s.locate(s.runtime.View(ctx), store.WorkspaceFrom(ctx), binding.Spec.Reference.Export)
	if a.GetOperation() == admission.Update {
		grantedIn = a.GetOldObject().(metav1.Object).GetAnnotations()[grantedInAnnotation]
	}
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{grantedInAnnotation: grantedIn}))
	if binding.DeletionTimestamp == nil && !slices.Contains(binding.Finalizers, apis.BindingFinalizer) {
		object.SetFinalizers(append(binding.Finalizers, apis.BindingFinalizer))
	}
	return nil
}

// Checks returns the admission check that refuses. It is apart from Admit because it need run only once.
func (s *Sharing) Checks() admission.Interface { return checks{s} }

type checks struct{ sharing *Sharing }

func (c checks) Handles(operation admission.Operation) bool { return c.sharing.Handles(operation) }

func (c checks) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	resource := a.GetResource().GroupResource()
	switch {
	case resource.Group != apis.GroupVersion.Group || authn.IsHub(ctx):
		return nil
	case a.GetSubresource() == "status":
		return admission.NewForbidden(a, errors.New("only the hub writes its status"))
	case resource == apisv1alpha1.APIResourceSchemas.GroupResource():
		return c.sharing.validateSchema(ctx, a)
	case resource == apisv1alpha1.APIExportEndpointSlices.GroupResource():
		slice, err := admit.Typed[*apisv1alpha1.APIExportEndpointSlice](a.GetObject())
		if err != nil || slice.Spec.Export.Path == "" {
			return err
		}
		return c.sharing.checkBindRight(ctx, a, slice.Spec.Export)
	case resource == apis.APIBindings.GroupResource():
		return cmp.Or(checkSize(a, maxBindingBytes), c.sharing.validateBinding(ctx, a))
	}
	return cmp.Or(checkSize(a, maxExportBytes), validateExport(a))
}

// In its other version an object has its claims in an annotation, and a binding has some of its export's too. One
// that then passed Kubernetes' 256 KiB would fail every list that it is in, a provider's among them.
const maxBindingBytes, maxExportBytes = 128 << 10, 64 << 10

func checkSize(a admission.Attributes, most int) error {
	object, ok := a.GetObject().(*unstructured.Unstructured)
	if !ok || object.GetDeletionTimestamp() != nil {
		return nil
	}
	claims, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "permissionClaims")
	text, err := json.Marshal([]any{claims, object.GetAnnotations()})
	if err == nil && len(text) > most {
		return admission.NewForbidden(a, fmt.Errorf("its annotations and claims take %d bytes, and may take %d", len(text), most))
	}
	return err
}

func (s *Sharing) validateBinding(ctx context.Context, a admission.Attributes) error {
	binding, err := admit.Typed[*apis.APIBinding](a.GetObject())
	if err != nil {
		return err
	}
	if a.GetResource().Version == apisv1alpha1.GroupVersion.Version {
		if binding, err = convertedBinding(ctx, a); err != nil {
			return admission.NewForbidden(a, err)
		}
	}
	for i, answer := range binding.Spec.PermissionClaims {
		if _, err := selectorOf(answer.ScopedPermissionClaim); err != nil {
			return admission.NewForbidden(a, fmt.Errorf("spec.permissionClaims[%d].selector: %w", i, err))
		}
	}
	return s.checkBindRight(ctx, a, binding.Spec.Reference.Export)
}

func convertedBinding(ctx context.Context, a admission.Attributes) (*apis.APIBinding, error) {
	binding, err := admit.Typed[*apisv1alpha1.APIBinding](a.GetObject())
	if err != nil {
		return nil, err
	}
	for _, answer := range binding.Spec.PermissionClaims {
		if len(answer.ResourceSelector) > 0 && answer.State == apis.ClaimAccepted {
			warning.AddWarning(ctx, "", fmt.Sprintf("resourceSelector restricts nothing: the provider gets all %s; use a label selector in v1alpha2", answer.GroupResource()))
		}
	}
	return binding.ToV1alpha2()
}

// validateExport refuses a default selector that no binding could take over.
func validateExport(a admission.Attributes) error {
	export, err := admit.Typed[*apis.APIExport](a.GetObject())
	if err != nil {
		return err
	}
	for i, claim := range export.Spec.PermissionClaims {
		if _, err := selectorOf(claim.Answer(apis.ClaimAccepted).ScopedPermissionClaim); err != nil {
			return admission.NewForbidden(a, fmt.Errorf("spec.permissionClaims[%d].defaultSelector: %w", i, err))
		}
	}
	return nil
}

// checkBindRight is for a new reference. The export need not exist yet, and the refusal does not tell whether
// it or its workspace does.
func (s *Sharing) checkBindRight(ctx context.Context, a admission.Attributes, reference apis.ExportReference) error {
	if a.GetOperation() != admission.Create {
		return nil
	}
	home := s.locate(s.runtime.View(ctx), store.WorkspaceFrom(ctx), reference)
	if !s.authorizer.MayBind(ctx, home, reference.Name) {
		return admission.NewForbidden(a, fmt.Errorf(`no permission to bind to export %s: its workspace does not exist, or does not give you the verb "bind" on it`, reference))
	}
	return nil
}
