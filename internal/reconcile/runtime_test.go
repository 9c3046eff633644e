package reconcile_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// control registers a controller with a single key.
func (f *fixture) control(run func(*reconcile.Pass) error) {
	keys := reconcile.NewTable[string, struct{}](f.Runtime, nil)
	keys.Set("only", struct{}{})
	reconcile.Register(f.Runtime, reconcile.Controller[string]{Name: "test", Run: func(pass *reconcile.Pass, _ string) error { return run(pass) }}, keys)
}

func TestEachKindOfReadIsWokenByWhatCanChangeItsAnswer(t *testing.T) {
	f := open(t)
	var runs counter
	for name, read := range map[string]func(*reconcile.Pass){
		"get":       func(p *reconcile.Pass) { f.configMaps.Get(p, f.key("a")) },
		"list":      func(p *reconcile.Pass) { f.configMaps.List(p, f.workspace, "default") },
		"elsewhere": func(p *reconcile.Pass) { f.configMaps.List(p, f.workspace, "other") },
		"keys":      func(p *reconcile.Pass) { p.Keys(f.configMaps.Resource(), f.workspace, "") },
		"resources": func(p *reconcile.Pass) { p.Resources(f.workspace, "default") },
	} {
		f.control(func(pass *reconcile.Pass) error {
			runs.add(name)
			read(pass)
			return nil
		})
	}
	defer f.start()()
	for _, step := range []struct {
		reason string
		change func()
		want   []string
	}{
		{"a miss is a dependency", func() { f.put("a", nil) }, []string{"get", "keys", "list", "resources"}},
		{"an edit changes no set of keys", func() { f.put("a", map[string]string{"k": "v"}) }, []string{"get", "list"}},
		{"a get depends on one name", func() { f.put("b", nil) }, []string{"keys", "list", "resources"}},
		{"a deletion is a change", func() { f.remove("a") }, []string{"get", "keys", "list", "resources"}},
	} {
		f.rest()
		runs.take()
		step.change()
		f.rest()
		if got := slices.Sorted(maps.Keys(runs.take())); !slices.Equal(got, step.want) {
			t.Errorf("%s: ran %v, want %v", step.reason, got, step.want)
		}
	}
}

func TestAWakeDuringARunMeansAnotherRun(t *testing.T) {
	f := open(t)
	saw, proceed := make(chan bool), make(chan struct{})
	f.control(func(pass *reconcile.Pass) error {
		_, exists := f.configMaps.Get(pass, f.key("a"))
		saw <- exists
		<-proceed
		return nil
	})
	defer f.start()()
	<-saw
	f.put("a", nil)
	close(proceed)
	if !<-saw {
		t.Error("the second run did not see the object")
	}
}

func TestAFailureIsRetriedAndAStallWaitsForAnInput(t *testing.T) {
	f := open(t)
	outcomes := make(chan error)
	var runs counter
	f.control(func(pass *reconcile.Pass) error {
		runs.add("runs")
		f.configMaps.Get(pass, f.key("a"))
		return <-outcomes
	})
	defer f.start()()
	outcomes <- reconcile.Quiet(errors.New("try again"))
	outcomes <- reconcile.Stall(errors.New("no use trying"))
	f.rest()
	f.put("a", nil)
	outcomes <- nil
	f.rest()
	if got := runs.take()["runs"]; got != 3 {
		t.Errorf("ran %d times, want 3", got)
	}
}

func TestABlockedLaneStopsNoOtherEvenIfItHasEveryWorker(t *testing.T) {
	f := open(t)
	keys := reconcile.NewTable[string, struct{}](f.Runtime, nil)
	done, unblock := make(chan string), make(chan struct{})
	reconcile.Register(f.Runtime, reconcile.Controller[string]{
		Name: "test", Workers: 1, PerLane: 1,
		Lane: func(key string) string { return key[:4] },
		Run: func(_ *reconcile.Pass, key string) error {
			if strings.HasPrefix(key, "dead") {
				<-unblock
			} else {
				done <- key
			}
			return nil
		},
	}, keys)
	for _, key := range []string{"dead 1", "dead 2", "dead 3", "live 1", "live 2"} {
		keys.Set(key, struct{}{})
	}
	defer f.start()()
	defer close(unblock)
	if got := []string{<-done, <-done}; !slices.Equal(got, []string{"live 1", "live 2"}) {
		t.Errorf("ran %v", got)
	}
}

// An object moves from one producer to another. The first drops its want at once, and the second is slow.
func TestConfirmRefusesToActBetweenTwoProducers(t *testing.T) {
	f := open(t)
	wants := reconcile.NewTable[string, struct{}](f.Runtime, nil)
	wanted := reconcile.NewIndex(wants, func(string, struct{}) []string { return []string{"a"} })
	producers := reconcile.NewTable[string, struct{}](f.Runtime, nil)
	producers.Set("old", struct{}{})
	producers.Set("new", struct{}{})
	slow := make(chan struct{})
	reconcile.Derive(f.Runtime, "producer", func(string) string { return f.workspace }, func(pass *reconcile.Pass, producer string) error {
		if object, _ := f.configMaps.Get(pass, f.key("a")); object.Data["producer"] == producer {
			if producer == "new" {
				<-slow
			}
			wants.Put(pass, producer, struct{}{})
		}
		return nil
	}, producers)
	var pruned counter
	unwanted := make(chan struct{}, 16)
	f.control(func(pass *reconcile.Pass) error {
		if len(wanted.Keys(pass, "a")) > 0 {
			return nil
		}
		unwanted <- struct{}{}
		if err := pass.Confirm(f.workspace); err != nil {
			return err
		}
		pruned.add("a")
		return nil
	})
	f.put("a", map[string]string{"producer": "old"})
	defer f.start()()
	f.rest()
	for len(unwanted) > 0 {
		<-unwanted
	}

	f.put("a", map[string]string{"producer": "new"})
	<-unwanted
	close(slow)
	f.rest()
	if got := pruned.take(); len(got) > 0 {
		t.Errorf("pruned %v while it was wanted", got)
	}

	f.put("a", map[string]string{"producer": "none"})
	f.rest()
	if pruned.take()["a"] == 0 {
		t.Error("did not prune what nobody wants")
	}
}

func TestAnUnreadableObjectIsDoubtAndNotAbsence(t *testing.T) {
	f := newFixture(t, storetest.Open(t))
	copies := reconcile.NewTable[store.Key, string](f.Runtime, nil)
	reconcile.Derive(f.Runtime, "copy", reconcile.WorkspaceOf, func(pass *reconcile.Pass, key store.Key) error {
		if object, exists := f.configMaps.Get(pass, key); exists {
			copies.Put(pass, key, object.Data["value"])
		}
		return nil
	}, f.configMaps)
	defer f.start()()
	f.put("a", map[string]string{"value": "good"})
	f.rest()

	current := f.Store().Get(f.configMaps.Resource(), f.key("a"))
	if _, err := f.Store().Put(t.Context(), current.Resource, current.Key, []byte(`{"data": 7}`), current.Revision); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Settled(t.Context(), f.workspace); err == nil {
		t.Error("the workspace counts as settled")
	}
	if value, _ := copies.Peek(f.key("a")); value != "good" {
		t.Errorf("the row became %q", value)
	}
}
