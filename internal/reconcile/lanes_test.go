package reconcile_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

func TestEveryDedicatedLaneRunsAndOnlyTheWorkersAddToThat(t *testing.T) {
	const lanes, keysEach, workers = 20, 5, 3
	f := open(t)
	keys := reconcile.NewTable[[2]int, struct{}](f.Runtime, nil)
	started, unblock := make(chan int, lanes*keysEach), make(chan struct{})
	var runs atomic.Int32
	reconcile.Register(f.Runtime, reconcile.Controller[[2]int]{
		Name: "test", Dedicated: true, Workers: workers, PerLane: keysEach,
		Lane: func(key [2]int) string { return fmt.Sprint(key[0]) },
		Run: func(_ *reconcile.Pass, key [2]int) error {
			started <- key[0]
			<-unblock
			runs.Add(1)
			return nil
		},
	}, keys)
	for i := range lanes * keysEach {
		keys.Set([2]int{i / keysEach, i}, struct{}{})
	}
	defer f.start()()
	// More start only once a run counts as slow, so these are the first.
	served := map[int]bool{}
	for range lanes + workers {
		served[<-started] = true
	}
	if len(served) != lanes {
		t.Errorf("the first %d runs were in %d of %d lanes", lanes+workers, len(served), lanes)
	}
	close(unblock)
	if f.rest(); runs.Load() != lanes*keysEach {
		t.Errorf("%d keys took %d runs", lanes*keysEach, runs.Load())
	}
}
