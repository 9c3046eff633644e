package etcd

import (
	"os"
	"testing"
	"time"
)

func TestAFullDiskGivesUpItsBallastAndStaysFullUntilThereIsRoom(t *testing.T) {
	d := newDisk(t.TempDir())
	hasBallast := func() bool {
		_, err := os.Stat(d.ballast())
		return err == nil
	}
	for _, step := range []struct {
		// room is what others leave, of which the ballast takes its part.
		room int64
		full bool
	}{{1 << 30, false}, {ballastBytes, true}, {ballastBytes + leastFree - 1, true}, {ballastBytes + leastFree, false}, {ballastBytes + leastFree, false}} {
		d.checked, d.free = time.Time{}, func() (int64, error) {
			if hasBallast() {
				return step.room - ballastBytes, nil
			}
			return step.room, nil
		}
		if shortage := d.shortage(); (shortage != "") != step.full || hasBallast() == step.full {
			t.Errorf("with %d MiB: shortage %q, ballast %t", step.room>>20, shortage, hasBallast())
		}
	}
}
