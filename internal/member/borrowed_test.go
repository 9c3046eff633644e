package member_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/atoll-dev/atoll/internal/member"
)

// lend returns a connection to a member that answers all but its probes with a handler.
func lend(t *testing.T, handler http.HandlerFunc) *member.Connection {
	owner := connect(t, newEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api" {
			handler(w, r)
		} else {
			cluster("id", "s3cret")(w, r)
		}
	}).address(), loopback)
	<-owner.changes
	owner.Expect("id")
	return owner.Connection
}

func TestABorrowerIsAlwaysItselfAndLearnsNoAddress(t *testing.T) {
	seen := make(chan http.Header, 1)
	owner := lend(t, func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header })
	team := owner.As("team")
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, team.Config().Host+"/api", nil)
	req.Header = http.Header{"Impersonate-User": {"admin"}, "Impersonate-Group": {"system:masters"}, "Impersonate-Uid": {"0"}}
	resp, err := team.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	_ = resp.Body.Close()
	header := <-seen
	if got := fmt.Sprint(header["Impersonate-User"], header["Impersonate-Group"], header["Impersonate-Uid"]); got != "[team] [] []" {
		t.Errorf("the member saw the user, groups and UID %s", got)
	}

	team.Close()
	err = (&watched{Connection: team, t: t}).request()
	if !errors.Is(err, member.ErrUnavailable) || strings.Contains(err.Error()+team.Config().Host, "127.0.0.1") {
		t.Errorf("after Close, a request to %s gave %v", team.Config().Host, err)
	}
	if err := (&watched{Connection: owner, t: t}).request(); err != nil {
		t.Errorf("the owner's request: %v", err)
	}
}

func TestBusyBorrowersCannotStarveAnother(t *testing.T) {
	const busyTeams, each, pooled = 5, 40, 48
	hanging := make(chan struct{}, busyTeams*each)
	owner := lend(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Impersonate-User") == "busy" {
			hanging <- struct{}{}
			<-r.Context().Done()
		}
	})
	var requests sync.WaitGroup
	defer requests.Wait()
	for range busyTeams {
		busy := &watched{Connection: owner.As("busy"), t: t}
		defer busy.Close()
		for range each {
			requests.Go(func() { _ = busy.request() })
		}
	}
	// That is the whole pool, and the one request that each team can always have.
	for range pooled + busyTeams {
		<-hanging
	}
	if err := (&watched{Connection: owner.As("quiet"), t: t}).request(); err != nil {
		t.Errorf("the quiet team's request: %v", err)
	}
	if more := len(hanging); more > 0 {
		t.Errorf("%d more requests of the busy teams reached the member", more)
	}
}
