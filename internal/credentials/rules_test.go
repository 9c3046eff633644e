package credentials

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/time/rate"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

func TestALimitCoversOnlyWhatItAllowsInFull(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"s3:GetObject", "S3:getobject", true},
		{"s3:GetObject", "s3:GetObjectAcl", false},
		{"s3:Get*", "s3:GetObject*", true},
		{"s3:Get*", "s3:*", false},
		{"s3:Get*", "s3:G?t*", false},
		{"s3:*Object", "s3:Get*", false},
		{"Microsoft.Network/*/read", "Microsoft.Network/dnsZones/A/read", true},
		{"ab*ba", "aba", false},
		{"*", "*", true},
	} {
		if got := covers(c.pattern, c.text); got != c.want {
			t.Errorf("covers(%q, %q) = %v", c.pattern, c.text, got)
		}
	}
	asks := cloud.Asks{Actions: []string{"dns.changes.create"}, Roles: []string{"roles/owner"}}
	if got := beyond(&credentialsv1.Limits{Actions: []string{"*"}}, asks); !slices.Equal(got, asks.Roles) {
		t.Errorf("limits without roles leave %v beyond them", got)
	}
}

func TestADeletedWorkspaceWaitsOnlyWhileIdentitiesKeepGoing(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var c countdown
	for _, step := range []struct {
		left      int
		at, until time.Duration
	}{{3, 0, 10}, {3, 9, 10}, {2, 9, 19}, {4, 12, 19}, {2, 25, 19}} {
		if c = c.next(step.left, start.Add(step.at*time.Minute)); c.until.Sub(start) != step.until*time.Minute {
			t.Errorf("with %d left at minute %d, it waits for %s", step.left, step.at, c.until.Sub(start))
		}
	}
}

// The clock is a value here: it steps through one period, a second at a time.
func TestChecksAreSpreadOverThePeriodAndKeepToTheAccountsRate(t *testing.T) {
	for _, c := range []struct {
		every         time.Duration
		fewest, most  int
		mostInAMinute int
	}{
		{time.Hour, 990, 1000, 40},
		{time.Minute, 100, 60*checksPerSecond + 1, 60*checksPerSecond + 1},
	} {
		start, limiter := time.Date(2026, 1, 1, 0, 7, 0, 0, time.UTC), rate.NewLimiter(checksPerSecond, 1)
		owners, schedules := make([]string, 1000), make([]schedule, 1000)
		for i := range owners {
			owners[i] = digest(i)
		}
		total, byMinute := 0, map[string]int{}
		for now := start; !now.After(start.Add(c.every)); now = now.Add(time.Second) {
			for i := range owners {
				var due bool
				if schedules[i], due = schedules[i].advance(owners[i], c.every, limiter, now); due {
					total++
					byMinute[fmt.Sprint(now.Truncate(time.Minute))]++
				}
			}
		}
		if total < c.fewest || total > c.most {
			t.Errorf("every %s: %d checks in one period", c.every, total)
		}
		for minute, count := range byMinute {
			if count > c.mostInAMinute {
				t.Errorf("every %s: %d checks in the minute from %s", c.every, count, minute)
			}
		}
	}
}
