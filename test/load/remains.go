package load

import (
	"context"
	"errors"

	"github.com/atoll-dev/atoll/test/rig"
)

// Remains are what a hub holds after a collection.
type Remains struct{ HeapMiB, Goroutines float64 }

// ReadRemains forces collections by asking for profiles. The second one empties the pools.
func ReadRemains(ctx context.Context, hub *rig.Hub) (Remains, error) {
	for range 2 {
		if _, err := hub.Profile(ctx, "heap"); err != nil {
			return Remains{}, err
		}
	}
	metrics, err := hub.Metrics(ctx)
	found := Remains{metrics.Sum("go_gc_heap_live_bytes") / (1 << 20), metrics.Sum("go_goroutines")}
	if err == nil && (found.HeapMiB == 0 || found.Goroutines == 0) {
		err = errors.New("/metrics does not tell the heap and the goroutines")
	}
	return found, err
}
