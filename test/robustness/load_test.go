package robustness

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/test/load"
	"github.com/atoll-dev/atoll/test/rig"
)

// The benchmarks "flood" and "churn" take the times and weights. These tests only count, so no machine is too slow.

func TestAQuietTenantDoesNotQueueBehindAnothersFlood(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{})
	quiet, err := load.NewTenant(t.Context(), newWorkspace(t, hub))
	must(t, err)
	loud, err := load.NewTenant(t.Context(), newWorkspace(t, hub))
	must(t, err)
	defer loud.Flood(t.Context())()
	eventually(t, func() error {
		if served := loud.Served.Load(); served < load.Flooders {
			return fmt.Errorf("%d of the flood's requests have been served", served)
		}
		return nil
	})
	overtakers := make([]int64, 21)
	for n := range overtakers {
		before := loud.Served.Load()
		if status, err := quiet.Request(t.Context(), 2*n); status != http.StatusOK {
			t.Fatalf("the quiet tenant was answered %d, %v", status, err)
		}
		overtakers[n] = loud.Served.Load() - before
	}
	// In one queue for all, each would wait for as many requests as the flood has under way.
	slices.Sort(overtakers)
	if t.Log(overtakers); overtakers[len(overtakers)/2] > load.Flooders/10 {
		t.Error("so many of the flood's requests were served during each of the quiet tenant's")
	}
}

func TestWorkspacesDefinitionsAndMembersLeaveNoGoroutineBehind(t *testing.T) {
	t.Parallel()
	hub, outside := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}}), newWorkspace(t, sharedHub(t))
	churn := func(count int64) {
		_, err := load.Churn(t.Context(), connect(t, hub, client.Root), outside, func(lives int64) bool { return lives < count })
		must(t, err)
	}
	churn(2)
	before, err := load.ReadRemains(t.Context(), hub)
	must(t, err)
	// One goroutine from each life would be too many.
	churn(int64(before.Goroutines/10) + 5)
	eventually(t, func() error {
		after, err := load.ReadRemains(t.Context(), hub)
		if err == nil && after.Goroutines > 1.1*before.Goroutines {
			err = fmt.Errorf("%v goroutines have become %v", before.Goroutines, after.Goroutines)
		}
		return err
	})
}
