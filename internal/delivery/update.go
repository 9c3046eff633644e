package delivery

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/drift"
	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// maxFieldsNamed bounds the fields that one message lists.
const maxFieldsNamed = 5

// present handles the object that the member has in the copy's place.
func (s *sending) present(live *member.Object) (Observation, error) {
	if !s.isOurs(live) {
		return s.occupied(live), nil
	}
	s.history.uid, s.history.occupied = live.UID, false
	if live.DeletionTimestamp != nil {
		return beingDeleted(live), nil
	}
	s.usable = true
	if s.isEarlierRun(live) {
		return s.replaceEarlierRun(live)
	}
	comparison, err := s.compare(live, false)
	autoscaled := false
	if err == nil && comparison.ReplicasInDispute() {
		if autoscaled, err = s.autoscaled(); autoscaled {
			comparison.LeaveReplicas()
		}
	}
	if err != nil {
		return Observation{}, err
	}
	if !comparison.Outdated() {
		changed := comparison.Drift()
		if len(changed) == 0 || s.history.hash == s.want.Hash() && slices.Equal(changed, s.history.incurable) {
			s.history.hash = s.want.Hash()
			return s.delivered(live, comparison), nil
		}
		if !s.mayRepair() {
			return pending("keeps being changed there (%s), so the hub waits before it puts it back", listFields(changed)), nil
		}
	}
	updated, err := (&correction{sending: s, live: live, comparison: comparison, autoscaled: autoscaled}).write()
	if err != nil {
		return Observation{}, err
	}
	return s.sent(updated, autoscaled)
}

func (s *sending) compare(live *member.Object, autoscaled bool) (*drift.Comparison, error) {
	comparison, err := drift.Compare(s.want.Manifest, live)
	if err == nil && autoscaled {
		comparison.LeaveReplicas()
	}
	return comparison, err
}

// sent takes in the member's answer to an apply.
func (s *sending) sent(live *member.Object, autoscaled bool) (Observation, error) {
	s.objects.Written(s.query, live)
	comparison, err := s.compare(live, autoscaled)
	if err != nil {
		return Observation{}, err
	}
	s.history.wrote(live.UID, s.want.Hash(), comparison.Drift())
	s.usable = true
	return s.delivered(live, comparison), nil
}

func (s *sending) delivered(live *member.Object, comparison *drift.Comparison) Observation {
	observation := Observation{State: Delivered, Lack: health.Lack(s.copy.Object.GroupKind, live.Content)}
	for _, addition := range comparison.Additions() {
		note := fmt.Sprintf("has fields that %s set there, which are left: %s", clip(addition.Manager), listFields(addition.Fields))
		observation.Notes = append(observation.Notes, note)
	}
	slices.Sort(observation.Notes)
	return observation
}

func listFields(fields []string) string {
	if more := len(fields) - maxFieldsNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", listFields(fields[:maxFieldsNamed]), more)
	}
	return clip(strings.Join(fields, ", "))
}

// correction is the writes that make an existing copy match. Nearly always that is one apply. Each of
// the others is harmless alone, so a run that ends between two of them is finished by the next.
type correction struct {
	*sending
	live       *member.Object
	comparison *drift.Comparison
	autoscaled bool
}

func (c *correction) write() (*member.Object, error) {
	if replicas := c.comparison.HandOver(); replicas != nil {
		if err := c.advance(c.client().update(drift.HandOverManager, c.live, replicas)); err != nil {
			return nil, err
		}
	}
	err := c.takeOverAndApply(c.comparison.Obstacles())
	if blockers := c.comparison.Blockers(causesOf(err)); !blockers.Empty() {
		err = c.takeOverAndApply(blockers)
	}
	if err != nil {
		return nil, err
	}
	if entries, found := drift.WithoutFirstApply(c.live); found {
		return c.client().patchMetadata(c.live, "managedFields", entries)
	}
	return c.live, nil
}

func (c *correction) takeOverAndApply(fields *fieldpath.Set) error {
	if !fields.Empty() {
		entries, err := c.comparison.TakeOver(fields)
		if err == nil {
			err = c.advance(c.client().patchMetadata(c.live, "managedFields", entries))
		}
		if err != nil {
			return err
		}
	}
	return c.advance(c.client().update(stamp.FieldManager, c.live, c.comparison.Body()))
}

// advance goes on from the answer to a write.
func (c *correction) advance(live *member.Object, err error) error {
	if err != nil {
		return err
	}
	comparison, err := c.compare(live, c.autoscaled)
	if err == nil {
		c.live, c.comparison = live, comparison
	}
	return err
}
