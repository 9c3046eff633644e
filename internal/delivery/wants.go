package delivery

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/member"
)

// WantKey names one source's want of one copy.
type WantKey struct {
	Copy   Copy
	Source types.UID
	// Via tells apart the derivations that may want one copy for one source, since no two may put the same row.
	// A want of a namespace that has it is content with any other want of that namespace.
	Via string
}

func (k WantKey) source() Source { return Source{k.Copy.Cluster.Workspace, k.Source} }

// Want is the content that a copy should have.
type Want struct {
	Kind member.Kind
	// Manifest is nil to hold what the member has: that is then observed, and neither written nor pruned.
	Manifest *manifest.Manifest
	// Problem says why the content could not be made. The copy is reported as Refused.
	Problem string
	// Waiting says why there is no Manifest yet, as in "waits for its stage". The copy is reported as Pending.
	Waiting string
	// Since is the earliest time at which the copy can have been wanted.
	Since time.Time

	// Version is the producer's own name for what the content was made from, such as the ID of a key. The
	// Observation of this content repeats it. It is sent nowhere.
	Version string
	// Behind says that the content, or the lack of it, is not what the workspace's object has now, as on a
	// cluster that waits for a rollout.
	Behind bool
	// Divided says that the replicas in the manifest are this member's share of the object's.
	Divided bool
	// Retiring says that the copy only waits to be replaced elsewhere, and has no say in the object's status.
	Retiring bool
	// Phase orders the first delivery of a source's copies on one member, lowest first. A Job or a Pod whose
	// phase is not 0 must succeed before a later phase begins, as Helm's hooks must.
	Phase int
}

// Hash returns the hash that an Observation of this content has.
func (w Want) Hash() string {
	if w.Manifest == nil {
		return ""
	}
	return w.Manifest.Hash
}
