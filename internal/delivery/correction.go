package delivery

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/drift"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// correction is the writes that make an existing object match. Nearly always that is one apply. Each of
// the others is harmless alone, so a run that ends between two of them is finished by the next.
type correction struct {
	*sending
	object     *member.Object
	comparison *drift.Comparison
	autoscaled bool
}

// examine compares an object on the member with what is wanted.
func (s *sending) examine(live *member.Object) (*correction, error) {
	comparison, err := s.compare(live, false)
	if err != nil {
		return nil, err
	}
	c := &correction{sending: s, object: live, comparison: comparison}
	if comparison.ReplicasInDispute() && !s.want.hasNoShare() {
		if c.autoscaled, err = s.autoscaled(); c.autoscaled {
			comparison.LeaveReplicas()
		}
	}
	return c, err
}

// hasNoShare reports whether the member is to run none of the divided replicas, whatever an autoscaler says.
func (w Want) hasNoShare() bool {
	share, given, _ := unstructured.NestedInt64(w.Manifest.Body, "spec", "replicas")
	return w.Divided && given && share == 0
}

func (s *sending) compare(live *member.Object, autoscaled bool) (*drift.Comparison, error) {
	comparison, err := s.comparer.Compare(s.want.Manifest, live)
	if err == nil && autoscaled {
		comparison.LeaveReplicas()
	}
	return comparison, err
}

// rehearse returns what the apply alone would leave, and changes nothing.
func (c *correction) rehearse() (*member.Object, error) {
	api, body := c.client(), c.comparison.Body()
	api.dryRun = true
	if handOver := c.comparison.HandOver(); handOver != nil {
		spec, _ := body["spec"].(map[string]any)
		spec["replicas"] = handOver["spec"].(map[string]any)["replicas"]
	}
	return api.update(stamp.FieldManager, c.object, body)
}

// mayCure reports whether write, which can take fields over, may succeed where a rehearsal failed.
func (c *correction) mayCure(refusal error) bool {
	causes := causesOf(refusal)
	return len(causes) > 0 && immutableFields(causes) == "" && !c.comparison.Blockers(causes).Union(c.comparison.Obstacles()).Empty()
}

func (c *correction) write() (*member.Object, error) {
	if replicas := c.comparison.HandOver(); replicas != nil {
		if err := c.advance(c.client().update(drift.HandOverManager, c.object, replicas)); err != nil {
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
	if entries, found := drift.WithoutFirstApply(c.object); found {
		return c.client().patchMetadata(c.object, map[string]any{"managedFields": entries})
	}
	return c.object, nil
}

func (c *correction) takeOverAndApply(fields *fieldpath.Set) error {
	if !fields.Empty() {
		entries, err := c.comparison.TakeOver(fields)
		if err == nil {
			err = c.advance(c.client().patchMetadata(c.object, map[string]any{"managedFields": entries}))
		}
		if err != nil {
			return err
		}
	}
	return c.advance(c.client().update(stamp.FieldManager, c.object, c.comparison.Body()))
}

// advance goes on from the answer to a write.
func (c *correction) advance(live *member.Object, err error) error {
	if err != nil {
		return err
	}
	comparison, err := c.compare(live, c.autoscaled)
	if err == nil {
		c.object, c.comparison = live, comparison
	}
	return err
}
