package definitions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/webhook"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

type condition = apiextensionsv1.CustomResourceDefinitionCondition

// reconcileGroup gives each definition of a group the names that no other and no binding holds, oldest first.
func (d *Definitions) reconcileGroup(pass *reconcile.Pass, group apiGroup) error {
	all := slices.SortedFunc(maps.Values(d.byGroup.List(pass, group)), func(a, b *definition) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	bound := slices.DeleteFunc(catalog.DefinitionsOf(d.catalog.AllBound(pass, group.workspace)), func(b *definition) bool { return b.Spec.Group != group.name })
	var failure error
	for i, crd := range all {
		updated := withStatus(crd, slices.Concat(all[:i], all[i+1:], bound))
		if equality.Semantic.DeepEqual(crd.Status, updated.Status) {
			continue
		}
		// The names count as taken even if the write fails, since it may have happened all the same.
		all[i] = updated
		_, err := d.table.UpdateStatus(pass, group.workspace, updated)
		failure = errors.Join(failure, err)
	}
	return failure
}

// withStatus returns a definition with the status that it should have beside the others of its group.
func withStatus(crd *definition, others []*definition) *definition {
	updated := *crd
	updated.Status = *crd.Status.DeepCopy()
	accepted := acceptNames(&updated.Status.AcceptedNames, crd.Spec.Names, others)
	conditions := []condition{accepted}
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		conditions = append(conditions, established(crd, accepted))
	}
	if apihelpers.IsProtectedCommunityGroup(crd.Spec.Group) {
		conditions = append(conditions, approved(crd))
	}
	for _, c := range conditions {
		if old := apihelpers.FindCRDCondition(crd, c.Type); old == nil || !apihelpers.IsCRDConditionEquivalent(old, &c) {
			apihelpers.SetCRDCondition(&updated, c)
		}
	}
	return &updated
}

// acceptNames moves each wanted name that is free into accepted, and reports the last that is not.
func acceptNames(accepted *apiextensionsv1.CustomResourceDefinitionNames, wanted apiextensionsv1.CustomResourceDefinitionNames, others []*definition) condition {
	resources, kinds := sets.New[string](), sets.New[string]()
	for _, other := range others {
		names := other.Status.AcceptedNames
		resources.Insert(names.Plural, names.Singular).Insert(names.ShortNames...)
		kinds.Insert(names.Kind, names.ListKind)
	}
	result := condition{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue, Reason: "NoConflicts", Message: "no conflicts found"}
	free := func(reason string, taken sets.Set[string], names ...string) bool {
		i := slices.IndexFunc(names, taken.Has)
		if i >= 0 {
			result.Status, result.Reason, result.Message = apiextensionsv1.ConditionFalse, reason, fmt.Sprintf("%q is already in use", names[i])
		}
		return i < 0
	}
	if free("PluralConflict", resources, wanted.Plural) {
		accepted.Plural = wanted.Plural
	}
	if free("SingularConflict", resources, wanted.Singular) {
		accepted.Singular = wanted.Singular
	}
	if free("ShortNamesConflict", resources, wanted.ShortNames...) {
		accepted.ShortNames = wanted.ShortNames
	}
	if free("KindConflict", kinds, wanted.Kind) {
		accepted.Kind = wanted.Kind
	}
	if free("ListKindConflict", kinds, wanted.ListKind) {
		accepted.ListKind = wanted.ListKind
	}
	accepted.Categories = wanted.Categories
	return result
}

func established(crd *definition, accepted condition) condition {
	result := condition{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionFalse}
	switch {
	case accepted.Status != apiextensionsv1.ConditionTrue:
		result.Reason, result.Message = "NotAccepted", "not all names are accepted"
	case hasInvalidCA(crd.Spec.Conversion):
		result.Reason, result.Message = "InvalidCABundle", "the caBundle of the conversion webhook is invalid"
	default:
		result.Status, result.Reason, result.Message = apiextensionsv1.ConditionTrue, "InitialNamesAccepted", "the initial names have been accepted"
	}
	return result
}

func hasInvalidCA(conversion *apiextensionsv1.CustomResourceConversion) bool {
	return conversion != nil && conversion.Webhook != nil && conversion.Webhook.ClientConfig != nil &&
		len(webhook.ValidateCABundle(field.NewPath("caBundle"), conversion.Webhook.ClientConfig.CABundle)) > 0
}

// approved tells whether a definition in one of Kubernetes' own groups has that project's approval.
func approved(crd *definition) condition {
	state, message := apihelpers.GetAPIApprovalState(crd.Annotations)
	result := condition{Type: apiextensionsv1.KubernetesAPIApprovalPolicyConformant, Status: apiextensionsv1.ConditionFalse, Reason: "UnapprovedAnnotation", Message: message}
	if state == apihelpers.APIApproved {
		result.Status, result.Reason = apiextensionsv1.ConditionTrue, "ApprovedAnnotation"
	}
	return result
}
