package delivery

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRepairsBackOffInAFightAndNotAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h history
		h.wrote("uid", "one", nil)
		for range freeRepairs {
			if !h.nextRepair().IsZero() {
				t.Fatalf("repair %d is delayed", h.repairs)
			}
			h.wrote("uid", "one", nil)
		}
		for range 100 {
			h.wrote("uid", "one", nil)
		}
		if delay := time.Until(h.nextRepair()); delay != lastRepairDelay {
			t.Errorf("in a long fight the delay is %s", delay)
		}

		edited := h
		edited.wrote("uid", "two", nil)
		<-time.After(2 * peace)
		h.wrote("uid", "one", nil)
		if !h.nextRepair().IsZero() || !edited.nextRepair().IsZero() {
			t.Error("the delay outlasts the fight, or the content")
		}
	})
}
