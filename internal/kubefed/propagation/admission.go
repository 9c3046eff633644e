package propagation

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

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
	return k.types.Now(k.runtime.View(ctx), store.WorkspaceFrom(ctx), request.GetResource().GroupResource())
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

// Validate notes on a legacy template whether its deletion asks for that of its copies. The server keeps no trace of
// a deletion's options, and tries the deletion again on what this write leaves.
func (k deletionKeeper) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	options, deleting := request.GetOperationOptions().(*metav1.DeleteOptions)
	old, exists := request.GetOldObject().(metav1.Object)
	if !deleting || !exists || request.IsDryRun() || old.GetDeletionTimestamp() != nil {
		return nil
	}
	t, isFederated := k.typeOf(ctx, request)
	if !isFederated || !t.Legacy() || cascades(options) != federated.Orphans(t, old) {
		return nil
	}
	view := k.runtime.View(ctx)
	object := view.Object(stored.At(t.Template), store.Key{Workspace: store.WorkspaceFrom(ctx), Namespace: old.GetNamespace(), Name: old.GetName()})
	if object == nil {
		return nil
	}
	note := map[string]any{federated.DeleteCopiesAnnotation: nil}
	if cascades(options) {
		note[federated.DeleteCopiesAnnotation] = "true"
	}
	return view.PatchMetadata(t.Template.GroupVersionResource(), object, map[string]any{"annotations": note})
}

// cascades reports whether a deletion asks for that of the copies. The policy Background does not, since kubectl
// sends it unasked.
func cascades(options *metav1.DeleteOptions) bool {
	orphans := options.OrphanDependents //nolint:staticcheck // It is how clients of that time ask.
	return orphans != nil && !*orphans || options.PropagationPolicy != nil && *options.PropagationPolicy == metav1.DeletePropagationForeground
}
