package delivery

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A copy that is put back again and again is in a fight with something on the member, which the hub
// cannot win by being faster.
const (
	freeRepairs      = 10
	firstRepairDelay = 250 * time.Millisecond
	lastRepairDelay  = 30 * time.Second
	// peace is the time without a repair after which the count starts again.
	peace = 2 * lastRepairDelay
)

// history is what the sender remembers of a copy between runs. Losing it in a restart costs requests,
// and nothing else.
type history struct {
	// uid and hash are those of the copy when it last matched.
	uid  types.UID
	hash string
	// incurable is the drift that the member's answer to our own apply already showed.
	incurable []string
	// occupied is set while someone else's object is in the copy's place.
	occupied bool

	repairs    int
	lastRepair time.Time
}

// wrote notes an apply that succeeded. It was a repair if the content had been there before.
func (h *history) wrote(uid types.UID, hash string, drift []string) {
	if hash != h.hash || time.Since(h.lastRepair) > peace {
		h.repairs = 0
	}
	if hash == h.hash {
		h.repairs, h.lastRepair = h.repairs+1, time.Now()
	}
	h.uid, h.hash, h.incurable = uid, hash, drift
}

// nextRepair returns the time before which the copy should not be put back again.
func (h *history) nextRepair() time.Time {
	if h.repairs < freeRepairs {
		return time.Time{}
	}
	return h.lastRepair.Add(min(firstRepairDelay<<min(h.repairs-freeRepairs, 16), lastRepairDelay))
}

// mayRepair reports whether the copy may be put back now, and otherwise has the sender run when it may.
func (s *sending) mayRepair() bool {
	next := s.history.nextRepair()
	if time.Now().Before(next) {
		s.pass.RunAgainAt(next)
		s.stuck = true
		return false
	}
	return true
}
