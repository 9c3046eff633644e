package memory

import (
	"math"
	"testing"
	"time"
)

const mib = 1 << 20

func TestThePaceLeavesRoomForAsMuchAsIsLiveOrWasLatelyNeededAndNeverLittle(t *testing.T) {
	for _, c := range []struct {
		reason                  string
		live, allocated, lately int64
		want                    pace
	}{
		{"a small, busy hub gets the least headroom", 32 * mib, 100 * mib, 100 * mib, pace{400, math.MaxInt64}},
		{"a large, busy hub gets Go's own rule", 1024 * mib, 100 * mib, 100 * mib, pace{100, math.MaxInt64}},
		{"a small, quiet hub has a limit, and no collection by the clock", 32 * mib, mib, mib, pace{-1, (10 + 32 + 128) * mib}},
		{"so has a large one", 1024 * mib, mib, mib, pace{-1, (10 + 1024 + 128) * mib}},
		{"one with steady work has room for a minute of it", 1024 * mib, 5 * mib, 300 * mib, pace{-1, (10 + 1024 + 300) * mib}},
		{"a pause in heavy work takes no room away", 1024 * mib, mib, 9000 * mib, pace{-1, (10 + 2048) * mib}},
	} {
		if got := (heap{live: c.live, other: 10 * mib}).pace(c.allocated, c.lately); got != c.want {
			t.Errorf("%s: got %v, want %v", c.reason, got, c.want)
		}
	}
}

func TestAnIdleHubCollectsLessOftenTheLargerItIs(t *testing.T) {
	for _, c := range []struct {
		reason      string
		live, spare int64
		sinceLast   time.Duration
		want        bool
	}{
		{"a small hub has something to give back", 32 * mib, 20 * mib, time.Minute, true},
		{"it has only just tried", 32 * mib, 20 * mib, time.Second, false},
		{"the same is too little for a large one", 1024 * mib, 20 * mib, time.Minute, false},
		{"something may have expired in a small hub", 32 * mib, 0, 3 * time.Minute, true},
		{"a large one waits longer for that", 1024 * mib, 0, time.Hour, false},
		{"but not for ever", 1024 * mib, 0, 2 * time.Hour, true},
	} {
		if got := (heap{live: c.live, held: c.live + c.spare}).isWorthCollecting(c.sinceLast); got != c.want {
			t.Errorf("%s: got %t", c.reason, got)
		}
	}
}
