package delivery

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/member"
)

// immutable handles a copy whose update was refused for an immutable field.
func (s *sending) immutable(live *member.Object, refusal error) (Observation, error) {
	if isJob(s.copy.Object.GroupKind) && health.JobOutcome(live.Content) != "" {
		return Observation{State: Delivered, Notes: []string{"has finished there with earlier content, and is not run again"}}, nil
	}
	if !s.recreates() {
		return Observation{}, refusal
	}
	// The member checks a new object before it finds its name taken, so nothing is deleted that cannot be replaced.
	// Its addresses and ports are taken only by the copy itself.
	if err := s.client().rehearseCreation(s.want.Manifest.Body); err != nil && !apierrors.IsAlreadyExists(err) && !strings.Contains(err.Error(), "already allocated") {
		return Observation{}, err
	}
	return pending("is being made anew there, because an immutable field has changed"), s.client().delete(live)
}

func (s *sending) recreates() bool {
	return s.want.Manifest.Annotation(fleetv1.RecreateAnnotation) == "true"
}
