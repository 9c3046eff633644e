package hub

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	memoryInterval = 20 * time.Second
	// A hub that allocates less than quietBytes in an interval is idle.
	quietBytes = 4 << 20
	// spareBytes is the least that is worth a collection.
	spareBytes = 8 << 20
)

// returnMemory gives memory back to the system whenever the hub is idle, until the context ends. Left to
// itself, Go keeps room for as much garbage as there is live data, and an idle hub makes none.
func returnMemory(ctx context.Context) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	var before uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(samples)
		allocated, live, objects, free := samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64(), samples[3].Value.Uint64()
		if allocated-before < quietBytes && objects+free > live+spareBytes {
			debug.FreeOSMemory()
		}
		before = allocated
	}
}
