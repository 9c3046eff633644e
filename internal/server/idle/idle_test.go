package idle

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// pass lets time go by on the test's own clock.
func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func TestAValueLastsWhileItIsUsedAndALittleLonger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var built, disposed atomic.Int32
		cache := New[string](time.Minute, func(int32) { disposed.Add(1) })
		use := func() func() {
			_, release, err := cache.Use("key", func() (int32, error) { return built.Add(1), nil })
			if err != nil {
				t.Fatal(err)
			}
			return release
		}
		release := use()
		pass(time.Hour)
		release()
		pass(59 * time.Second)
		use()()
		if built.Load() != 1 || disposed.Load() != 0 {
			t.Fatalf("while in use: built %d, disposed %d", built.Load(), disposed.Load())
		}
		pass(61 * time.Second)
		if disposed.Load() != 1 || len(cache.entries) != 0 {
			t.Fatalf("when idle: disposed %d, %d entries", disposed.Load(), len(cache.entries))
		}
	})
}

func TestAFailureIsNotKept(t *testing.T) {
	cache := New[string, int](time.Minute, nil)
	if _, _, err := cache.Use("key", func() (int, error) { return 0, errors.New("no") }); err == nil {
		t.Fatal("the failure was lost")
	}
	if value, _, err := cache.Use("key", func() (int, error) { return 7, nil }); value != 7 || err != nil {
		t.Errorf("got %d, %v", value, err)
	}
}
