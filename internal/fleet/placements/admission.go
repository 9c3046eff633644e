package placements

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// maxResourcesBytes bounds the resources entries of one namespace's Placements together. Each cluster's
// ledger repeats those of all namespaces, in one object.
const maxResourcesBytes = 64 << 10

type selectorCheck struct {
	*admission.Handler
	runtime    *reconcile.Runtime
	placements *reconcile.Stored[*fleetv1.Placement]
}

// NewAdmission returns the checks of a Placement's selectors that its schema cannot make.
func NewAdmission(r *reconcile.Runtime) admission.ValidationInterface {
	return selectorCheck{admission.NewHandler(admission.Create, admission.Update), r, reconcile.NewStored[*fleetv1.Placement](r, fleetv1.PlacementResource)}
}

func (c selectorCheck) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if request.GetResource().GroupResource() != fleetv1.PlacementResource.GroupResource() || request.GetSubresource() != "" {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(request.GetObject())
	if err != nil {
		return err
	}
	var placement fleetv1.Placement
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &placement); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	spec, options := field.NewPath("spec"), metav1validation.LabelSelectorValidationOptions{}
	invalid := metav1validation.ValidateLabelSelector(placement.Spec.Clusters.LabelSelector, options, spec.Child("clusters", "labelSelector"))
	for i, entry := range placement.Spec.Resources {
		invalid = append(invalid, metav1validation.ValidateLabelSelector(entry.LabelSelector, options, spec.Child("resources").Index(i).Child("labelSelector"))...)
	}
	if c.overflows(ctx, &placement) {
		invalid = append(invalid, field.Forbidden(spec.Child("resources"), "the entries of a namespace's Placements may take 64 KiB together; select by label instead of by name"))
	}
	if len(invalid) > 0 {
		return apierrors.NewInvalid(request.GetKind().GroupKind(), placement.Name, invalid)
	}
	return nil
}

// overflows reports whether a Placement grows its namespace's entries past their bound.
func (c selectorCheck) overflows(ctx context.Context, placement *fleetv1.Placement) bool {
	size := func(p *fleetv1.Placement) int {
		// Plain structs always encode.
		encoded, _ := json.Marshal(p.Spec.Resources)
		return len(encoded)
	}
	total, before := size(placement), 0
	for _, other := range c.placements.List(c.runtime.View(ctx), store.WorkspaceFrom(ctx), placement.Namespace) {
		if other.Name == placement.Name {
			before = size(other)
		} else {
			total += size(other)
		}
	}
	return total > maxResourcesBytes && size(placement) > before
}
