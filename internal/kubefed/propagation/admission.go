package propagation

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/store"
)

type deletionKeeper struct {
	*admission.Handler
	*Propagation
}

// Admission returns the check that stores what is to become of an object's copies before the object can go.
func (p *Propagation) Admission() admission.Interface {
	return deletionKeeper{admission.NewHandler(admission.Create, admission.Update, admission.Delete), p}
}

func (k deletionKeeper) typeOf(ctx context.Context, request admission.Attributes) (kinds.Type, bool) {
	if request.GetSubresource() != "" {
		return kinds.Type{}, false
	}
	resource := request.GetResource().GroupResource()
	t, isPart := k.types.Now(k.runtime.View(ctx), store.WorkspaceFrom(ctx), resource)
	return t, isPart && t.Template.GroupResource() == resource
}

// Admit gives the finalizer to an object that leaves its copies, with the write that makes it one.
func (k deletionKeeper) Admit(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	object, written := request.GetObject().(metav1.Object)
	if !written || object.GetDeletionTimestamp() != nil {
		return nil
	}
	if t, isFederated := k.typeOf(ctx, request); isFederated && federated.Orphans(t, object) && !slices.Contains(object.GetFinalizers(), finalizerOf(t)) {
		object.SetFinalizers(append(object.GetFinalizers(), finalizerOf(t)))
	}
	return nil
}

// Validate notes on an object what its deletion asks for its copies. The server keeps no trace of a deletion's
// options, and tries the deletion again on what this write leaves.
func (k deletionKeeper) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	options, deleting := request.GetOperationOptions().(*metav1.DeleteOptions)
	old, exists := request.GetOldObject().(metav1.Object)
	if !deleting || !exists || request.IsDryRun() || old.GetDeletionTimestamp() != nil {
		return nil
	}
	t, isFederated := k.typeOf(ctx, request)
	if !isFederated {
		return nil
	}
	note := noteOf(t, federated.Orphans(t, old), options)
	if note == nil {
		return nil
	}
	view := k.runtime.View(ctx)
	object := view.Object(stored.At(t.Template), store.Key{Workspace: store.WorkspaceFrom(ctx), Namespace: old.GetNamespace(), Name: old.GetName()})
	if object == nil {
		return nil
	}
	return view.PatchMetadata(t.Template.GroupVersionResource(), object, map[string]any{"annotations": note})
}

// noteOf returns the annotations that make an object do as a deletion asks, or nil if it does. The policy Background
// asks for nothing, since kubectl sends it unasked.
func noteOf(t kinds.Type, orphans bool, options *metav1.DeleteOptions) map[string]any {
	policy := ptr.Deref(options.PropagationPolicy, metav1.DeletePropagationBackground)
	if asked := options.OrphanDependents; asked != nil { //nolint:staticcheck // It is how clients of that time ask.
		policy = map[bool]metav1.DeletionPropagation{true: metav1.DeletePropagationOrphan, false: metav1.DeletePropagationForeground}[*asked]
	}
	switch cascades := policy == metav1.DeletePropagationForeground; {
	case t.Legacy() && orphans && cascades:
		return map[string]any{federated.DeleteCopiesAnnotation: "true"}
	case t.Legacy() && !orphans && !cascades:
		return map[string]any{federated.DeleteCopiesAnnotation: nil}
	case !t.Legacy() && !orphans && policy == metav1.DeletePropagationOrphan:
		return map[string]any{kinds.OrphanAnnotation: "true"}
	}
	return nil
}
