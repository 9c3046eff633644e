// Package memory decides when the process collects garbage, and when it gives memory back to the system.
package memory

import (
	"context"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	interval = time.Second
	// leastHeadroom is how much garbage may gather before a collection, however little is live. Go's own rule,
	// as much as is live, has a small hub collect several times a second.
	leastHeadroom = 128 << 20
	// quietPeriod is how often a large hub collects that has little to do, such as probing its members.
	// It keeps room for only that much garbage.
	quietPeriod = time.Minute
	// A hub is idle once it has allocated less than quietBytes in each interval for idleAfter.
	quietBytes = 256 << 10
	idleAfter  = 10 * time.Second
	// spareBytes is the least that is worth a collection.
	spareBytes = 8 << 20
	// An idle hub collects, to find what has expired, once for each idlePeriod and each idleBytes that are live.
	// So that takes the same share of a processor whatever its size.
	idlePeriod = 2 * time.Minute
	idleBytes  = 32 << 20
)

// heap is a reading of Go's memory, in bytes.
type heap struct {
	// allocated and collections count from the start of the process.
	allocated, collections int64
	// live is what the last collection found, held what objects, garbage and free pages take, and other the rest.
	live, held, other int64
}

func readHeap() heap {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	at := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	held := at(3) + at(4)
	return heap{allocated: at(0), collections: at(1), live: at(2), held: held, other: at(5) - at(6) - held}
}

// pace tells Go when to collect, as GOGC and GOMEMLIMIT do.
type pace struct {
	percent int
	limit   int64
}

// pace returns the settings that follow an interval, from the bytes allocated in it and in the last quietPeriod.
// A percentage follows a heap that grows fast, but with one Go also collects every two minutes.
func (h heap) pace(allocated, lately int64) pace {
	const mib = 1 << 20
	headroom := max(h.live, leastHeadroom)
	if allocated > headroom/16 {
		return pace{percent: int(100 * headroom / max(h.live, leastHeadroom/4)), limit: math.MaxInt64}
	}
	headroom = min(headroom, max(lately, leastHeadroom))
	return pace{percent: -1, limit: (h.other + h.live + headroom) / mib * mib}
}

// isWorthCollecting is asked of an idle hub.
func (h heap) isWorthCollecting(sinceLast time.Duration) bool {
	hasSpare := h.held-h.live > max(spareBytes, h.live/8)
	return hasSpare && sinceLast > idleAfter || sinceLast > idlePeriod*time.Duration(max(1, h.live/idleBytes))
}

// Tend paces the garbage collector, unless the environment does, and gives memory back to the system
// whenever the hub is idle. It returns when the context ends.
func Tend(ctx context.Context) {
	usual := pace{percent: 100, limit: math.MaxInt64}
	current, paces := usual, os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == ""
	set := func(next pace) {
		if paces && next != current {
			debug.SetMemoryLimit(next.limit)
			debug.SetGCPercent(next.percent)
			current = next
		}
	}
	defer set(usual)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	before, busyAt, collectedAt := readHeap(), time.Now(), time.Now()
	// totals are the bytes allocated by the end of each interval in the last quietPeriod.
	var totals []int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now := readHeap()
		if now.allocated-before.allocated > quietBytes {
			busyAt = time.Now()
		}
		if now.collections != before.collections {
			collectedAt = time.Now()
		}
		totals = append(totals[max(0, len(totals)-int(quietPeriod/interval)):], now.allocated)
		set(now.pace(now.allocated-before.allocated, now.allocated-totals[0]))
		if time.Since(busyAt) > idleAfter && now.isWorthCollecting(time.Since(collectedAt)) {
			debug.FreeOSMemory()
		}
		before = now
	}
}
