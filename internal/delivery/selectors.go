package delivery

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// AnyKind as a selector's kind matches the selector's namespace, and all that is in it.
const AnyKind = "*"

// Selects reports whether any of the selectors matches an object. No selectors match every object.
func Selects(selectors []fleetv1.ResourceSelector, object ObjectID, set labels.Set) bool {
	return len(selectors) == 0 || slices.ContainsFunc(selectors, func(selector fleetv1.ResourceSelector) bool {
		return Matches(selector, object, set)
	})
}

// Matches reports whether a selector whose API group is resolved matches an object. One without a
// namespace matches in any.
func Matches(selector fleetv1.ResourceSelector, object ObjectID, set labels.Set) bool {
	switch {
	case selector.Kind == AnyKind:
		return selector.Namespace != "" && selector.Namespace == object.Home()
	case selector.Kind != object.Kind || selector.APIGroup == nil || *selector.APIGroup != object.Group:
		return false
	case selector.Namespace != "" && selector.Namespace != object.Namespace:
		return false
	case selector.LabelSelector == nil:
		return selector.Name == "" || selector.Name == object.Name
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector.LabelSelector)
	return err == nil && parsed.Matches(set)
}

// inScope reports whether an object is among the resources of an order or a claim. Those of one
// namespace include the namespace itself.
func inScope(namespace string, resources []fleetv1.ResourceSelector, object ObjectID, set labels.Set) bool {
	if namespace == "" {
		return len(resources) > 0 && Selects(resources, object, set)
	}
	return namespace == object.Home() && (object.IsNamespace() || Selects(resources, object, set))
}
