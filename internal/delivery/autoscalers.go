package delivery

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/atoll-dev/atoll/internal/member"
)

// scaleTarget is the object that an autoscaler names. Its group is left out, as an autoscaler may.
type scaleTarget struct {
	site
	kind, name string
}

func autoscalerKind() member.Kind {
	return member.Kind{
		GroupVersionKind: autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"),
		Resource:         "horizontalpodautoscalers",
	}
}

func targetOf(at site, autoscaler map[string]any) scaleTarget {
	kind, _, _ := unstructured.NestedString(autoscaler, "spec", "scaleTargetRef", "kind")
	name, _, _ := unstructured.NestedString(autoscaler, "spec", "scaleTargetRef", "name")
	return scaleTarget{at, kind, name}
}

// autoscaled reports whether an autoscaler targets the copy: one that is wanted on the member, or any
// that is there.
func (s *sending) autoscaled() (bool, error) {
	target := scaleTarget{site{s.copy.Cluster, s.copy.Object.Namespace}, s.copy.Object.Kind, s.copy.Object.Name}
	if len(s.board.scalers.values(s.pass, target)) > 0 {
		return true, nil
	}
	targets := func(autoscaler *member.Object) bool { return targetOf(target.site, autoscaler.Content) == target }
	query := member.Query{Cluster: s.copy.Cluster, Kind: autoscalerKind(), Namespace: target.namespace}
	autoscalers, _ := s.objects.List(s.pass, query, target.namespace)
	if !slices.ContainsFunc(autoscalers, targets) {
		// A watch can say yes, but not no: a new autoscaler's first write may outrun news of it.
		var err error
		autoscalers, err = client{ctx: s.pass, member: s.member, kind: query.Kind, namespace: target.namespace}.list()
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return false, err
		}
	}
	found := slices.ContainsFunc(autoscalers, targets)
	if found {
		s.objects.Need(s.pass, query, s.copy)
	}
	return found, nil
}
