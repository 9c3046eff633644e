package ongoing_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atoll-dev/atoll/internal/cli/ongoing"
)

func TestOnlyWorkThatLastsIsToldOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told strings.Builder
		quick := ongoing.Start(&told, "Quick")
		time.Sleep(time.Second)
		quick.Stop()

		slow := ongoing.Start(&told, "Saving %s", "a\x1b[2J")
		time.Sleep(5 * time.Second)
		slow.Set("Checking")
		_, _ = slow.Write(make([]byte, 3<<19))
		time.Sleep(10 * time.Second)
		slow.Stop()
		time.Sleep(time.Minute)

		if want := "Saving a^[[2J (2s)\nChecking (12s, 1.5 MiB)\n"; told.String() != want {
			t.Errorf("got %q, want %q", told.String(), want)
		}
	})
}
