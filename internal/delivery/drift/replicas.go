package drift

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// HandOverManager holds replicas from the moment that the hub stops sending them until an autoscaler
// writes them. A field that loses its last owner would be reset.
const HandOverManager = "atoll-hand-over"

func replicasPath() fieldpath.Path { return fieldpath.MakePathOrDie("spec", "replicas") }

// ReplicasInDispute reports whether sending replicas would change them or their owner. Only then does
// it matter whether an autoscaler targets the copy. None starts a workload that the hub has stopped.
func (c *Comparison) ReplicasInDispute() bool {
	replicas, sent := manifest.Lookup(c.want.Body, replicasPath())
	return sent && (!c.ours.Has(replicasPath()) || c.differs(replicasPath(), replicas) && c.differs(replicasPath(), int64(0)))
}

// LeaveReplicas makes the rest of the comparison leave replicas to an autoscaler.
func (c *Comparison) LeaveReplicas() { c.autoscaled = true }

// LeavesReplicas reports whether they are left to an autoscaler.
func (c *Comparison) LeavesReplicas() bool { return c.autoscaled }

// HandOver returns what HandOverManager must apply before Body is, or nil.
func (c *Comparison) HandOver() map[string]any {
	if !c.autoscaled || !c.ours.Has(replicasPath()) || c.ownedByOthers(replicasPath()) {
		return nil
	}
	replicas, _ := manifest.Lookup(c.live.Content, replicasPath())
	return map[string]any{
		"apiVersion": c.want.Body["apiVersion"],
		"kind":       c.want.Body["kind"],
		"metadata":   map[string]any{"name": c.live.Name, "namespace": c.live.Namespace},
		"spec":       map[string]any{"replicas": replicas},
	}
}
