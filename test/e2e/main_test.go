// Package e2e tests the atoll binary as its users meet it: with real kubectl, against real
// kube-apiservers that run kube-controller-manager.
//
// The tests share one hub and two members, which start when first needed. Each test works in a
// workspace of its own, and on the members in namespaces of its own. A test that stops or misconfigures
// a server starts its own.
package e2e

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

// Users of the shared hub who have no rights until a test grants them.
const (
	developer = "developer"
	outsider  = "outsider"
)

var (
	theRig *rig.Rig

	startSharedHub = sync.OnceValues(func() (*rig.Hub, error) {
		options := rig.HubOptions{Users: []string{developer, outsider}, Flags: []string{rig.AllowLoopback}}
		return theRig.StartHub(context.Background(), options)
	})
	startEU = sharedMember("eu-1")
	startUS = sharedMember("us-1")
)

func sharedMember(name string) func() (*rig.Member, error) {
	return sync.OnceValues(func() (*rig.Member, error) {
		return theRig.StartMember(context.Background(), name, rig.MemberOptions{Controllers: true})
	})
}

func TestMain(m *testing.M) {
	var err error
	if theRig, err = rig.New(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// Thousands of short commands would spend a third of their time collecting garbage.
	theRig.MoreEnv = []string{"GOGC=300"}
	code := m.Run()
	if err := theRig.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// sharedHub returns the hub that tests share. It may dial loopback.
func sharedHub(t *testing.T) *rig.Hub {
	t.Helper()
	hub, err := startSharedHub()
	return watchHub(t, hub, err)
}

// ownHub starts a hub that ends with the test.
func ownHub(t *testing.T, options rig.HubOptions) *rig.Hub {
	t.Helper()
	hub, err := theRig.StartHub(t.Context(), options)
	watchHub(t, hub, err)
	t.Cleanup(hub.Kill)
	return hub
}

// watchHub has a failed test show the end of the hub's log.
func watchHub(t *testing.T, hub *rig.Hub, err error) *rig.Hub {
	t.Helper()
	must(t, err)
	must(t, theRig.Programs.TouchSources())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the hub's log ends:\n%s", hub.LogTail())
		}
	})
	return hub
}

// euMember returns the shared member named eu-1.
func euMember(t *testing.T) *rig.Member {
	t.Helper()
	member, err := startEU()
	must(t, err)
	return member
}

// usMember returns the shared member named us-1.
func usMember(t *testing.T) *rig.Member {
	t.Helper()
	member, err := startUS()
	must(t, err)
	return member
}

// ownMember starts a member that ends with the test.
func ownMember(t *testing.T, name string, options rig.MemberOptions) *rig.Member {
	t.Helper()
	member, err := theRig.StartMember(t.Context(), name, options)
	must(t, err)
	t.Cleanup(member.Destroy)
	return member
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
