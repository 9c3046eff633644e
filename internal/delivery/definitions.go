package delivery

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/member"
)

func definitionKind() schema.GroupKind {
	return schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
}

// DefinitionOf names the definition of a copy's kind, on the same member.
func DefinitionOf(c Copy, kind member.Kind) Copy {
	return Copy{c.Cluster, ObjectID{GroupKind: definitionKind(), Name: kind.GroupVersionResource().GroupResource().String()}}
}

// unestablished returns the observation of a definition that the member does not serve yet, and true.
func (s *sending) unestablished(live *member.Object) (Observation, bool) {
	switch {
	case s.copy.Object.GroupKind != definitionKind():
		return Observation{}, false
	case health.Condition(live.Content, "NamesAccepted") == metav1.ConditionFalse:
		return refused("is not accepted there, because another definition has one of its names"), true
	}
	return pending("waits to be established there"), health.Condition(live.Content, "Established") != metav1.ConditionTrue
}

// unserved is the observation of a copy whose kind the member does not have. That is no trouble while the
// kind's definition is on its way.
func (s *sending) unserved() Observation {
	kind := s.want.Kind
	definition := DefinitionOf(s.copy, kind)
	if wants := s.board.wantsOf(s.pass, definition); len(wants) > 0 {
		key, want := s.deciding(s.pass, wants)
		state := s.Observation(s.pass, definition).For(key, want).State
		if state == Delivered {
			s.objects.Hurry(s.copiesQuery(s.copy.Cluster, kind))
		}
		if (state == Delivered || state == Pending || state == Unknown) && servesVersion(want.Manifest, kind.Version) {
			return pending("waits for its definition to be served there")
		}
		if state == Suspended || state == Held {
			return Observation{State: state, Message: "is not sent, because its definition is held back"}
		}
	}
	return refused("%s", notServed(kind))
}

func notServed(kind member.Kind) string {
	return fmt.Sprintf("cannot be delivered: that cluster does not serve %s in %s", kind.Resource, kind.GroupVersion())
}

func servesVersion(definition *manifest.Manifest, name string) bool {
	if definition == nil {
		return false
	}
	spec, _ := definition.Body["spec"].(map[string]any)
	return slices.ContainsFunc(manifest.Items(spec, "versions"), func(version map[string]any) bool {
		return version["name"] == name && version["served"] == true
	})
}
