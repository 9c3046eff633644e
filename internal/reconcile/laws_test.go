package reconcile_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// The laws are tried on a small system with every kind of read. Each ConfigMap has a value, a group and
// the name of the next. One derivation follows "next" with gets and misses, and puts the values along
// the chain. A second gathers the chains of each group through an index. rapid prints the seed of a
// failure, and -rapid.seed repeats it.

type node struct{ value, group, next string }

type chain struct{ group, values string }

type system struct {
	*fixture

	chains *reconcile.Table[store.Key, chain]
	groups *reconcile.Table[string, string]
	runs   counter
	// model is what has been written.
	model map[string]node
}

// walk returns the names that the chain from a name reads, and the values that it finds.
func walk(name string, get func(string) (node, bool)) (read []string, values string) {
	for name != "" && !slices.Contains(read, name) {
		read = append(read, name)
		n, _ := get(name)
		values, name = values+n.value, n.next
	}
	return read, values
}

func newSystem(f *fixture) *system {
	s := &system{fixture: f, chains: reconcile.NewTable[store.Key, chain](f.Runtime, nil), groups: reconcile.NewTable[string, string](f.Runtime, nil), model: map[string]node{}}
	here := reconcile.MapKeys(f.configMaps, func(key store.Key) (store.Key, bool) { return key, key.Workspace == f.workspace })
	reconcile.Derive(f.Runtime, "chain", reconcile.WorkspaceOf, s.deriveChain, here)

	byGroup := reconcile.NewIndex(s.chains, func(_ store.Key, c chain) []string { return []string{c.group} })
	reconcile.Derive(f.Runtime, "group", func(string) string { return f.workspace }, func(pass *reconcile.Pass, group string) error {
		s.runs.add("group " + group)
		var all []string
		for _, c := range byGroup.List(pass, group) {
			all = append(all, c.values)
		}
		s.groups.Put(pass, group, strings.Join(slices.Sorted(slices.Values(all)), ","))
		return nil
	}, byGroup)
	return s
}

func nodeOf(object *corev1.ConfigMap, exists bool) (node, bool) {
	if !exists {
		return node{}, false
	}
	return node{object.Data["value"], object.Data["group"], object.Data["next"]}, true
}

func (s *system) deriveChain(pass *reconcile.Pass, key store.Key) error {
	s.runs.add("chain " + key.Name)
	get := func(name string) (node, bool) { return nodeOf(s.configMaps.Get(pass, s.key(name))) }
	if first, exists := get(key.Name); exists {
		_, values := walk(key.Name, get)
		s.chains.Put(pass, key, chain{first.group, values})
	}
	return nil
}

func (s *system) modelled(name string) (node, bool) {
	n, ok := s.model[name]
	return n, ok
}

// wantGroups computes the second derivation's output from scratch.
func (s *system) wantGroups() map[string]string {
	members := map[string][]string{}
	for name, n := range s.model {
		_, values := walk(name, s.modelled)
		members[n.group] = append(members[n.group], values)
	}
	want := map[string]string{}
	for group, all := range members {
		want[group] = strings.Join(slices.Sorted(slices.Values(all)), ",")
	}
	return want
}

func (s *system) checkGroups(t *rapid.T) {
	got := map[string]string{}
	for _, group := range groupNames() {
		if value, ok := s.groups.Peek(group); ok {
			got[group] = value
		}
	}
	if want := s.wantGroups(); !maps.Equal(got, want) {
		t.Fatalf("the derived table holds %v, want %v", got, want)
	}
}

func nodeNames() []string  { return []string{"a", "b", "c", "d", "e"} }
func groupNames() []string { return []string{"x", "y", "z"} }

// write makes a random change, and returns the name that it changed, or "".
func (s *system) write(t *rapid.T) string {
	name := rapid.SampledFrom(nodeNames()).Draw(t, "name")
	if rapid.IntRange(0, 3).Draw(t, "delete") == 0 {
		if _, exists := s.model[name]; !exists {
			return ""
		}
		s.remove(name)
		delete(s.model, name)
		return name
	}
	n := node{
		value: rapid.StringMatching("[1-3]").Draw(t, "value"),
		group: rapid.SampledFrom(groupNames()).Draw(t, "group"),
		next:  rapid.SampledFrom(append(nodeNames(), "", "")).Draw(t, "next"),
	}
	s.put(name, map[string]string{"value": n.value, "group": n.group, "next": n.next})
	s.model[name] = n
	return name
}

func TestAnyOrderOfWritesConvergesWithoutATimer(t *testing.T) {
	shared := storetest.Open(t)
	rapid.Check(t, func(t *rapid.T) {
		s := newSystem(newFixture(t, shared))
		for range rapid.IntRange(0, 3).Draw(t, "writes before the start") {
			s.write(t)
		}
		defer s.start()()
		for range rapid.IntRange(1, 12).Draw(t, "writes") {
			s.write(t)
		}
		// Settled waits for causes and knows nothing of timers, so a lost wake-up shows here.
		if _, err := s.Settled(context.Background(), s.workspace); err != nil {
			t.Fatal(err)
		}
		s.checkGroups(t)

		s.rest()
		s.runs.take()
		s.RunEverything()
		s.rest()
		for name, runs := range s.runs.take() {
			if runs != 1 {
				t.Fatalf("running everything once more changed a row: %s ran %d times", name, runs)
			}
		}
	})
}

func TestAChangeRunsOnlyThoseWhoReadIt(t *testing.T) {
	shared := storetest.Open(t)
	rapid.Check(t, func(t *rapid.T) {
		s := newSystem(newFixture(t, shared))
		neighbour := newFixture(t, shared)
		defer s.start()()
		s.rest()
		for range rapid.IntRange(1, 8).Draw(t, "writes") {
			before := maps.Clone(s.model)
			s.runs.take()
			neighbour.put(rapid.SampledFrom(nodeNames()).Draw(t, "name in another workspace"), nil)
			changed := s.write(t)
			s.rest()
			checkRuns(t, s.runs.take(), s.mayRun(before, changed))
		}
	})
}

// mayRun returns the keys that read a name before it changed, and the groups that those are or were in.
// The chains must run; a group runs only if one of its chains came out differently.
func (s *system) mayRun(before map[string]node, changed string) map[string]bool {
	must := map[string]bool{}
	for _, name := range nodeNames() {
		read, _ := walk(name, func(name string) (node, bool) { return before[name], true })
		if _, existed := before[name]; name == changed || existed && slices.Contains(read, changed) {
			must["chain "+name] = true
			must["group "+before[name].group], must["group "+s.model[name].group] = false, false
		}
	}
	return must
}

func checkRuns(t *rapid.T, runs map[string]int, must map[string]bool) {
	for name := range runs {
		if _, may := must[name]; !may {
			t.Fatalf("%s ran for a change that it did not read", name)
		}
	}
	for name, required := range must {
		if required && runs[name] == 0 {
			t.Fatalf("%s did not run for a change that it read", name)
		}
	}
}
