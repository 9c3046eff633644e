package credentials

import (
	"hash/fnv"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstRetry        = 250 * time.Millisecond
	lastRetry         = 5 * time.Minute
	defaultCheckEvery = time.Hour
)

// retry spaces the calls to a cloud that keeps failing. The runtime's own back-off is too eager for a
// service with quotas, and any wake-up would cut it short.
type retry struct {
	failures int
	at       time.Time
}

func (r retry) next(now time.Time) retry {
	return retry{r.failures + 1, now.Add(wait.Jitter(min(firstRetry<<min(r.failures, 16), lastRetry), 0.2))}
}

// schedule is when an identity is next compared with the cloud.
type schedule struct {
	every time.Duration
	at    time.Time
	// reserved is set once at is a turn that the account's limiter has given.
	reserved bool
}

// newSchedule puts each identity at its own point in the period, which a restart does not move.
func newSchedule(owner string, every time.Duration, now time.Time) schedule {
	hash := fnv.New64a()
	// A hash accepts any write.
	_, _ = hash.Write([]byte(owner))
	at := now.Truncate(every).Add(time.Duration(hash.Sum64() % uint64(every)))
	if !at.After(now) {
		at = at.Add(every)
	}
	return schedule{every: every, at: at}
}

// advance returns the schedule as it is at a later time, and whether a check is to be made then.
func (s schedule) advance(owner string, every time.Duration, limiter *rate.Limiter, now time.Time) (schedule, bool) {
	if s.every != every {
		return newSchedule(owner, every, now), false
	}
	if now.Before(s.at) {
		return s, false
	}
	if !s.reserved {
		if delay := limiter.ReserveN(now, 1).DelayFrom(now); delay > 0 {
			return schedule{every: every, at: now.Add(delay), reserved: true}, false
		}
	}
	return newSchedule(owner, every, now), true
}
