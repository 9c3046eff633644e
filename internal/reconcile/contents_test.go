package reconcile_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// followed derives a row for each object of the namespace default, while that is open.
type followed struct {
	namespace store.Key
	open      *reconcile.Table[store.Key, struct{}]
	names     *reconcile.Index[bool, string, struct{}]
	runs      counter
}

func (f *fixture) follow() *followed {
	rows := reconcile.NewTable[string, struct{}](f.Runtime, nil)
	c := &followed{
		namespace: f.key(""),
		open:      reconcile.NewTable[store.Key, struct{}](f.Runtime, nil),
		names:     reconcile.NewIndex(rows, func(string, struct{}) []bool { return []bool{true} }),
	}
	workspace := func(address reconcile.Address) string { return address.Workspace }
	reconcile.Derive(f.Runtime, "names", workspace, func(pass *reconcile.Pass, address reconcile.Address) error {
		c.runs.add(address.Name)
		rows.Put(pass, address.Name, struct{}{})
		return nil
	}, reconcile.Contents(f.Runtime, "contents", c.open))
	return c
}

func TestASettledViewHasTheContentsOfOpenNamespaces(t *testing.T) {
	s := storetest.Open(t)
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, s)
		c := f.follow()
		defer f.start()()
		stored, isOpen := map[string]bool{}, false
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			switch name := rapid.SampledFrom([]string{"a", "b", "c", ""}).Draw(t, "object, or none to open or close"); {
			case name == "" && isOpen:
				c.open.Delete(c.namespace)
				isOpen = false
			case name == "":
				c.open.Set(c.namespace, struct{}{})
				isOpen = true
			case stored[name]:
				f.remove(name)
				delete(stored, name)
			default:
				f.put(name, nil)
				stored[name] = true
			}
		}
		view, err := f.Settled(context.Background(), f.workspace)
		if err != nil {
			t.Fatal(err)
		}
		if !isOpen {
			clear(stored)
		}
		if got, want := slices.Sorted(slices.Values(c.names.Keys(view, true))), slices.Sorted(maps.Keys(stored)); !slices.Equal(got, want) {
			t.Fatalf("the contents are %v, want %v", got, want)
		}
	})
}

func TestANewObjectRunsNoKeyButItsOwn(t *testing.T) {
	f := open(t)
	c := f.follow()
	defer f.start()()
	f.put("old", nil)
	f.rest()
	if runs := c.runs.take(); len(runs) > 0 {
		t.Errorf("a namespace that is not open ran %v", runs)
	}
	c.open.Set(c.namespace, struct{}{})
	f.rest()
	c.runs.take()
	f.put("new", nil)
	f.rest()
	if runs := c.runs.take(); !maps.Equal(runs, map[string]int{"new": 1}) {
		t.Errorf("ran %v", runs)
	}
}
