package delivery

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

// State is how far a wanted copy has come.
type State string

const (
	// Delivered is a copy that matches, or that needs nothing more from the hub.
	Delivered State = "Delivered"
	// Pending is a copy that is on its way.
	Pending State = "Pending"
	// Unknown is a copy that the hub cannot see now.
	Unknown State = "Unknown"
	// Conflict is a copy whose place is taken: by an object that this workspace did not make, or by an
	// older source's content.
	Conflict State = "Conflict"
	// Refused is a copy that the member does not accept, or whose content could not be made.
	Refused State = "Refused"
	// Suspended is a copy that does not match, and whose source is suspended.
	Suspended State = "Suspended"
	// Held is a copy that does not match, and is on a paused member or under the hold annotation.
	Held State = "Held"
	// Drifted is a copy that was changed on the member, and is left so by the drift policy.
	Drifted State = "Drifted"
)

// Observation is what the hub last saw of a wanted copy. It never holds a Secret's content.
type Observation struct {
	State State
	// Hash and Version are those of the want that the observation is about. With Unknown, they are those
	// of the want that was last seen delivered, if any.
	Hash, Version string
	// Message says why the copy is not Delivered.
	Message string
	// Healthy is set if the member has a copy, of whatever content, and it works.
	Healthy bool
	// Lack is what the copy lacks to be healthy, or "". It is always known for one that is Delivered.
	Lack string
	// Outcome is health.JobComplete or health.JobFailed once this run of a Job has finished, even if the
	// member has removed it since.
	Outcome string
	// Pods are the member's own counts, for a workload.
	Pods Pods
	// Notes are worth telling, and stop nothing.
	Notes []string

	// Source is the one whose want decides the copy's content.
	Source types.UID
	// outranked are the wants of other content.
	outranked []outranked
}

// Pods counts the pods of one copy.
type Pods struct {
	Desired, Updated, Ready int32
}

// outranked is a want of other content than the copy's. It has no message if any content will do.
type outranked struct {
	key           WantKey
	hash, message string
}

// For returns the observation as it bears on one want. One that is about other content is Pending, or a
// Conflict if an older source has the copy.
func (o Observation) For(key WantKey, want Want) Observation {
	for _, lost := range o.outranked {
		switch {
		case lost.key != key || lost.hash != want.Hash():
		case lost.message == "":
			o.Hash = lost.hash
		default:
			return Observation{State: Conflict, Hash: lost.hash, Message: lost.message, Source: o.Source}
		}
	}
	switch {
	case want.Manifest == nil && want.Problem != "":
		o.State, o.Hash, o.Message = Refused, "", "cannot be delivered: "+clip(want.Problem)
	case o.State == Unknown:
	case want.Manifest == nil && want.Waiting != "":
		o.State, o.Hash, o.Message = Pending, "", want.Waiting
	case o.State == "" || o.Hash != want.Hash():
		return Observation{State: Pending, Message: "is being sent", Pods: o.Pods, Source: o.Source}
	}
	return o
}

func pending(format string, args ...any) Observation {
	return Observation{State: Pending, Message: fmt.Sprintf(format, args...)}
}

func refused(format string, args ...any) Observation {
	return Observation{State: Refused, Message: fmt.Sprintf(format, args...)}
}
