package placements

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

type selectorCheck struct {
	*admission.Handler
}

// NewAdmission returns the check of a Placement's label selectors, which its schema cannot make.
func NewAdmission() admission.ValidationInterface {
	return selectorCheck{admission.NewHandler(admission.Create, admission.Update)}
}

func (selectorCheck) Validate(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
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
	if len(invalid) > 0 {
		return apierrors.NewInvalid(request.GetKind().GroupKind(), placement.Name, invalid)
	}
	return nil
}
