package registry

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

func TestWhatWasDecodedIsBoundedInBytesAndGoesWithTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recent
		kept := func() (int, bool) {
			r.mu.Lock()
			defer r.mu.Unlock()
			return len(r.young) + len(r.old), r.ageing != nil
		}
		value := make([]byte, generationBytes/8)
		for revision := range int64(100) {
			if _, err := r.decode(version{revision: revision}, value, func() (runtime.Object, error) { return &runtime.Unknown{}, nil }); err != nil {
				t.Fatal(err)
			}
		}
		if count, _ := kept(); count == 0 || count*len(value) > 2*generationBytes {
			t.Errorf("%d objects of %d bytes are kept", count, len(value))
		}
		time.Sleep(2*generationAge + time.Second)
		if count, timer := kept(); count > 0 || timer {
			t.Errorf("after two generations, %d objects are kept; a timer runs: %t", count, timer)
		}
	})
}

func TestThoseWhoWaitForADecodingThatFailsDoNotEachTryIt(t *testing.T) {
	var r recent
	value, tries := []byte("stored"), 0
	failing := func() (runtime.Object, error) {
		tries++
		return nil, errors.New("the webhook hangs")
	}
	waiter := r.find(version{value: &value[0]}, len(value))
	_, first := r.decode(version{}, value, failing)
	if _, second := waiter.get(failing); first == nil || second == nil || tries != 1 {
		t.Errorf("they got %v and %v from %d tries", first, second, tries)
	}
}
