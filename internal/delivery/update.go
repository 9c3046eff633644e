package delivery

import (
	"fmt"
	"slices"
	"strings"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/drift"
	"github.com/atoll-dev/atoll/internal/member"
)

// maxFieldsNamed bounds the fields that one message lists.
const maxFieldsNamed = 5

// present handles the object that the member has in the copy's place.
func (s *sending) present(live *member.Object) (Observation, error) {
	if !s.isOurs(live) {
		return s.occupied(live)
	}
	s.history.uid, s.history.occupied = live.UID, false
	s.noteAhead(s.pass, aheadKey{s.copy, true}, live)
	if live.DeletionTimestamp != nil {
		return s.beingDeleted(live), nil
	}
	s.live, s.usable = live, true
	switch {
	case s.isEarlierRun(live):
		return s.replaceEarlierRun(live)
	case isUnstarted(live) && !s.isRunRecorded():
		return s.awaitingLedger(), nil
	}
	c, err := s.examine(live)
	if err != nil {
		return Observation{}, err
	}
	known := s.history.hash == s.want.Hash()
	if wiped := known && c.comparison.LostHash(); c.comparison.Outdated() && !wiped {
		return s.update(c, "is not updated")
	}
	changed := c.comparison.Drift()
	if !c.comparison.Outdated() && (len(changed) == 0 || known && slices.Equal(changed, s.history.incurable)) {
		s.history.hash = s.want.Hash()
		return s.delivered(live, c.comparison), nil
	}
	return s.drifted(c, changed)
}

// drifted handles a copy that someone on the member has changed.
func (s *sending) drifted(c *correction, changed []string) (Observation, error) {
	how := "there"
	if rivals := c.comparison.Rivals(); len(rivals) > 0 {
		how += " by " + clip(strings.Join(rivals, " and "))
	}
	if len(changed) > 0 {
		how += " (" + listFields(changed) + ")"
	}
	if s.order.DriftPolicy == fleetv1.DriftPolicyReport {
		return Observation{State: Drifted, Message: "was changed " + how + ", and is left so by driftPolicy: Report"}, nil
	}
	if !s.mayRepair() {
		return pending("keeps being changed %s, so the hub waits before it puts it back", how), nil
	}
	return s.update(c, "was changed "+how+" and is not put back")
}

// update makes the copy match, unless that is withheld.
func (s *sending) update(c *correction, what string) (Observation, error) {
	if observation, err := s.withheld(what, c.object); observation.State != "" || err != nil {
		return observation, err
	}
	updated, err := c.write()
	if immutableFields(causesOf(err)) != "" && !isReplaced(err) {
		return s.immutable(c.object, err)
	}
	if err != nil {
		return Observation{}, err
	}
	return s.sent(updated, c.autoscaled)
}

// sent takes in the member's answer to an apply.
func (s *sending) sent(live *member.Object, autoscaled bool) (Observation, error) {
	s.objects.Written(s.query, live)
	comparison, err := s.compare(live, autoscaled)
	if err != nil {
		return Observation{}, err
	}
	s.history.wrote(live.UID, s.want.Hash(), comparison.Drift())
	s.live, s.usable = live, true
	return s.delivered(live, comparison), nil
}

func (s *sending) delivered(live *member.Object, comparison *drift.Comparison) Observation {
	if observation, waits := s.unestablished(live); waits {
		return observation
	}
	notes := slices.Concat(holdNotes(live), adoptionNotes(live))
	for _, addition := range comparison.Additions() {
		fields := slices.DeleteFunc(addition.Fields, func(field string) bool { return strings.HasSuffix(field, fleetv1.HoldAnnotation) })
		if len(fields) > 0 {
			notes = append(notes, fmt.Sprintf("has fields that %s set there, which are left: %s", clip(addition.Manager), listFields(fields)))
		}
	}
	if idle := comparison.IdlePatterns(); len(idle) > 0 {
		notes = append(notes, fmt.Sprintf("has no field at %s, which its annotation %s names", listFields(idle), fleetv1.IgnoreAnnotation))
	}
	if value := s.want.Manifest.Annotation(fleetv1.HealthAnnotation); value != "" && !s.want.IsExempt() {
		notes = append(notes, fmt.Sprintf("is judged as usual: its annotation %s means something only with the value %s", fleetv1.HealthAnnotation, fleetv1.HealthExempt))
	}
	if s.want.Divided && comparison.LeavesReplicas() {
		notes = append(notes, "is autoscaled there, so it may run more or fewer replicas than its share")
	}
	slices.Sort(notes)
	return Observation{State: Delivered, Notes: notes}
}

func listFields(fields []string) string {
	if more := len(fields) - maxFieldsNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", listFields(fields[:maxFieldsNamed]), more)
	}
	return clip(strings.Join(fields, ", "))
}
