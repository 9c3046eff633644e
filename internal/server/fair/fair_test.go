package fair

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// busyQueue is for two processors, which are idle only when the test says so.
func busyQueue(idle *atomic.Bool) *Queue {
	return &Queue{processors: 2, isIdle: idle.Load, lanes: map[string]*lane{}}
}

// flood sends requests that each take a millisecond, from many clients, and returns how many are running.
func flood(ctx context.Context, q *Queue, workspace string) *atomic.Int32 {
	running := &atomic.Int32{}
	for range 100 {
		go func() {
			for ctx.Err() == nil {
				if leave, err := q.Enter(ctx, workspace); err == nil {
					running.Add(1)
					time.Sleep(time.Millisecond)
					running.Add(-1)
					leave()
				}
			}
		}()
	}
	return running
}

// pass lets time go by in a test's bubble.
func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func TestBusyWorkspacesShareAndMakeWayForAQuietOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		q := busyQueue(&atomic.Bool{})
		expect := func(when string, running *atomic.Int32, want int32) {
			t.Helper()
			if got := running.Load(); got != want {
				t.Errorf("%s, %d requests run, want %d", when, got, want)
			}
		}
		a := flood(ctx, q, "a")
		pass(10 * time.Millisecond)
		expect("alone", a, 32)
		b := flood(ctx, q, "b")
		pass(2 * quietFor)
		expect("beside another flood", a, 16)
		expect("beside another flood", b, 16)

		arrived := time.Now()
		leave, err := q.Enter(ctx, "quiet")
		if waited := time.Since(arrived); err != nil || waited != 0 {
			t.Fatalf("the quiet workspace waited %s: %v", waited, err)
		}
		leave()
		pass(10 * time.Millisecond)
		expect("beside a quiet workspace", a, 1)
		pass(quietFor)
		expect("after it has left", a, 16)

		stop()
		pass(time.Second)
		if len(q.lanes)+len(q.waiting) > 0 || q.ticking {
			t.Errorf("at rest the queue keeps %v and %v", q.lanes, q.waiting)
		}
	})
}

func TestRequestsThatHangDoNotKeepTheirSeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var idle atomic.Bool
		var entered atomic.Int32
		q := busyQueue(&idle)
		for range 200 {
			go func() {
				if _, err := q.Enter(t.Context(), "a"); err == nil {
					entered.Add(1)
				}
			}()
		}
		if pass(longRun); entered.Load() != 64 {
			t.Errorf("on busy processors %d entered, want one more for each that ran long", entered.Load())
		}
		idle.Store(true)
		if pass(136 * idleInterval); entered.Load() != 200 {
			t.Errorf("on idle processors %d entered, want all", entered.Load())
		}
	})
}

func TestRequestsThatAreSlowBecauseProcessorsAreBusyKeepTheirSeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var entered atomic.Int32
		ctx, stop := context.WithCancel(t.Context())
		q := busyQueue(&atomic.Bool{})
		for range 200 {
			go func() {
				if leave, err := q.Enter(ctx, "a"); err == nil {
					entered.Add(1)
					<-ctx.Done()
					leave()
				}
			}()
		}
		// So long do 32 requests take on two processors, if each is a list that costs 300 ms.
		if pass(5 * time.Second); entered.Load() != 32 {
			t.Errorf("%d run at once, want 32", entered.Load())
		}
		stop()
		pass(time.Second)
	})
}
