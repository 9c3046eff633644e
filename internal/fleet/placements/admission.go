package placements

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/override"
	"github.com/atoll-dev/atoll/internal/store"
)

// maxResourcesBytes bounds the resources entries of one namespace's Placements together, and those of all
// ClusterPlacements. Each cluster's ledger repeats them all, in one object.
const maxResourcesBytes = 64 << 10

type specCheck struct {
	*admission.Handler
	*Feature
	authorizer authorizer.Authorizer
}

// Admission returns the checks of a placement that its schema cannot make.
func (f *Feature) Admission(a authorizer.Authorizer) admission.ValidationInterface {
	return specCheck{admission.NewHandler(admission.Create, admission.Update), f, a}
}

func (c specCheck) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if request.GetResource().GroupResource() != resourceOf(request.GetNamespace()).GroupResource() || request.GetSubresource() != "" {
		return nil
	}
	p, err := asClusterPlacement(request.GetObject())
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	invalid := validate(p.Spec)
	if c.overflows(ctx, p) {
		invalid = append(invalid, field.Forbidden(field.NewPath("spec", "resources"),
			"the entries of a namespace's Placements, or of all ClusterPlacements, may take 64 KiB together; select by label instead of by name"))
	}
	if len(invalid) > 0 {
		return apierrors.NewInvalid(request.GetKind().GroupKind(), p.Name, invalid)
	}
	old := &fleetv1.ClusterPlacement{}
	if request.GetOperation() == admission.Update {
		if old, err = asClusterPlacement(request.GetOldObject()); err != nil {
			return err
		}
	}
	for i, o := range p.Spec.Overrides {
		// What is selected decides what an override reaches.
		unchanged := slices.ContainsFunc(old.Spec.Overrides, func(other fleetv1.Override) bool { return equality.Semantic.DeepEqual(o, other) })
		if unchanged && equality.Semantic.DeepEqual(reachOf(p.Spec), reachOf(old.Spec)) {
			continue
		}
		if err := c.checkRights(ctx, request, o); err != nil {
			return admission.NewForbidden(request, fmt.Errorf("overrides[%d] %w", i, err))
		}
	}
	return nil
}

func reachOf(spec fleetv1.ClusterPlacementSpec) []any {
	return []any{spec.Clusters, spec.Resources, spec.Namespaces, spec.HelmRelease}
}

// asClusterPlacement reads a placement of either kind, since one has all the fields of the other.
func asClusterPlacement(object runtime.Object) (*fleetv1.ClusterPlacement, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	p := &fleetv1.ClusterPlacement{}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, p)
	}
	return p, err
}

func validate(spec fleetv1.ClusterPlacementSpec) (invalid field.ErrorList) {
	root := field.NewPath("spec")
	check := func(selector *metav1.LabelSelector, path *field.Path) {
		invalid = append(invalid, metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path.Child("labelSelector"))...)
	}
	check(spec.Clusters.LabelSelector, root.Child("clusters"))
	if count := spec.Clusters.Count; count != nil && *count < 1 {
		// The placements of a diff have not been through the schema.
		invalid = append(invalid, field.Invalid(root.Child("clusters", "count"), *count, "must be at least 1"))
	}
	if spec.Clusters.SpreadBy != "" {
		invalid = append(invalid, metav1validation.ValidateLabelName(spec.Clusters.SpreadBy, root.Child("clusters", "spreadBy"))...)
	}
	if spec.Namespaces != nil {
		check(spec.Namespaces.LabelSelector, root.Child("namespaces"))
	}
	for i, entry := range spec.Resources {
		check(entry.LabelSelector, root.Child("resources").Index(i))
	}
	for i, o := range spec.Overrides {
		path := root.Child("overrides").Index(i)
		check(o.Clusters.LabelSelector, path.Child("clusters"))
		if o.Target != nil {
			check(o.Target.LabelSelector, path.Child("target"))
		}
		if err := override.Check(o); err != nil {
			invalid = append(invalid, field.Invalid(path, field.OmitValueType{}, err.Error()))
		}
	}
	if spec.Rollout != nil {
		for i, stage := range spec.Rollout.Stages {
			if stage.Clusters != nil {
				check(stage.Clusters.LabelSelector, root.Child("rollout", "stages").Index(i).Child("clusters"))
			}
		}
	}
	if spec.Replicas != nil {
		for i, entry := range spec.Replicas.Weights {
			check(entry.Clusters.LabelSelector, root.Child("replicas", "weights").Index(i).Child("clusters"))
		}
	}
	return invalid
}

// overflows reports whether a placement grows the entries beside it past their bound.
func (c specCheck) overflows(ctx context.Context, p *fleetv1.ClusterPlacement) bool {
	size := func(entries []fleetv1.ResourceSelector) int {
		// Plain structs always encode.
		encoded, _ := json.Marshal(entries)
		return len(encoded)
	}
	total, before := size(p.Spec.Resources), 0
	for _, other := range c.placementsIn(c.runtime.View(ctx), store.WorkspaceFrom(ctx), p.Namespace) {
		switch {
		case other.Namespace != p.Namespace:
		case other.Name == p.Name:
			before = size(other.Spec.Resources)
		default:
			total += size(other.Spec.Resources)
		}
	}
	return total > maxResourcesBytes && size(p.Spec.Resources) > before
}

// right is a verb on a resource of RBAC's.
type right struct{ verb, resource string }

// checkRights refuses an override of an RBAC object to a user who could not write any such object. The hub
// applies it on members with its own rights.
func (c specCheck) checkRights(ctx context.Context, request admission.Attributes, o fleetv1.Override) error {
	namespace := request.GetNamespace()
	for _, needed := range rightsFor(o, namespace == "") {
		decision, _, _ := c.authorizer.Authorize(ctx, authorizer.AttributesRecord{
			User: request.GetUserInfo(), Verb: needed.verb, ResourceRequest: true, APIGroup: rbacv1.GroupName, Resource: needed.resource, Namespace: namespace,
		})
		if decision != authorizer.DecisionAllow {
			return fmt.Errorf("can change roles or their bindings on members, which needs the right to %s %s in %s", needed.verb, needed.resource, place(namespace))
		}
	}
	return nil
}

func rightsFor(o fleetv1.Override, spans bool) []right {
	roles, clusterRoles := right{"escalate", "roles"}, right{"escalate", "clusterroles"}
	bindings := []right{{"bind", "roles"}, {"bind", "clusterroles"}}
	if o.Target != nil && o.Target.APIGroup != nil && *o.Target.APIGroup != rbacv1.GroupName {
		return nil
	}
	if o.Target != nil {
		return map[string][]right{"Role": {roles}, "ClusterRole": {clusterRoles}, "RoleBinding": bindings, "ClusterRoleBinding": bindings[1:]}[o.Target.Kind]
	}
	// One without a target reaches them too, but a Role's labels and annotations grant nothing.
	switch harmless := !slices.ContainsFunc(override.Writes(o), func(path []string) bool { return path[0] != "spec" && (spans || path[0] != "metadata") }); {
	case harmless:
		return nil
	case spans:
		return append(bindings, roles, clusterRoles)
	default:
		return append(bindings, roles)
	}
}
