package reconcile

import (
	"cmp"
	"fmt"

	"github.com/atoll-dev/atoll/internal/store"
)

const (
	defaultWorkers = 32
	defaultPerLane = 8
	// derivationWorkers is small because derivations only compute.
	derivationWorkers = 4
)

// Unlimited as a controller's Workers leaves PerLane as its only limit.
const Unlimited = -1

// Controller says what to do for each key, and how much at once.
type Controller[K comparable] struct {
	// Name stands in log lines.
	Name string
	// Run is called when a key appears in a source, when something that its last run read changes, and
	// when the key has left all sources. Once that last run succeeds, the key and its rows are forgotten.
	Run func(*Pass, K) error
	// Lane groups the keys, by workspace or by member. Lanes are served in turn.
	// It defaults to the workspace of a store.Key, and to one lane for other keys.
	Lane func(K) string
	// Workers and PerLane limit the runs at once, in all and in one lane. They default to 32 and 8.
	// A run that takes over a second stops counting against Workers, so that lanes which hang, as behind
	// a workspace's broken webhook, hold up no other.
	Workers, PerLane int
	// Dedicated gives each lane one worker beyond Workers, so that none ever waits for another. Such lanes are not held.
	Dedicated bool
	// Everywhere runs it in every replica, and not only in the leader. It must write nothing.
	Everywhere bool
}

// Source is a changing set of keys, such as those of a table.
type Source[K comparable] interface {
	// follow reports each key that joins or leaves the set.
	follow(func(key K, present bool, cause epoch))
}

// Register adds a controller for the keys of some sources.
func Register[K comparable](r *Runtime, c Controller[K], sources ...Source[K]) {
	register(r, c, false, sources)
}

// Derive adds a derivation: a controller that reads tables and puts rows, and does nothing else.
// workspace tells whose Confirm must wait for a key.
//
// A derivation that returns an error keeps its earlier rows, and every Confirm in its workspace fails
// until it succeeds. So a user's mistake belongs in a row, not in an error.
func Derive[K comparable](r *Runtime, name string, workspace func(K) string, run func(*Pass, K) error, sources ...Source[K]) {
	r.derivations++
	register(r, Controller[K]{Name: name, Run: run, Lane: workspace, Workers: derivationWorkers, PerLane: derivationWorkers}, true, sources)
}

// WorkspaceOf returns a key's workspace, for Derive.
func WorkspaceOf(key store.Key) string { return key.Workspace }

func register[K comparable](r *Runtime, c Controller[K], derives bool, sources []Source[K]) {
	tasks := map[K]*task{}
	q := &queue{
		name:       c.Name,
		derives:    derives,
		everywhere: derives || c.Everywhere,
		workers:    cmp.Or(c.Workers, defaultWorkers),
		perLane:    cmp.Or(c.PerLane, defaultPerLane),
		dedicated:  c.Dedicated,
		laneOf:     func(key any) string { return c.laneOf(key.(K)) },
		lanes:      map[string]*lane{},
		run:        func(pass *Pass, key any) error { return c.Run(pass, key.(K)) },
		forget:     func(key any) { delete(tasks, key.(K)) },
	}
	r.queues = append(r.queues, q)
	q.wakeAll = func() {
		for _, t := range tasks {
			r.wake(t, now)
		}
	}
	for _, source := range sources {
		source.follow(func(key K, present bool, cause epoch) {
			r.mu.Lock()
			defer r.mu.Unlock()
			if tasks[key] == nil {
				tasks[key] = &task{queue: q, key: key}
			}
			r.hold(tasks[key], present, cause)
		})
	}
}

func (c Controller[K]) laneOf(key K) string {
	if c.Lane != nil {
		return c.Lane(key)
	}
	if stored, ok := any(key).(store.Key); ok {
		return stored.Workspace
	}
	return ""
}

// MapKeys returns the source of the keys that convert accepts, converted. Several may become one,
// which lasts as long as any of them. convert must give the same answer for a key every time.
func MapKeys[From, To comparable](source Source[From], convert func(From) (To, bool)) Source[To] {
	return mappedSource[From, To]{source: source, convert: convert}
}

type mappedSource[From, To comparable] struct {
	source  Source[From]
	convert func(From) (To, bool)
}

func (m mappedSource[From, To]) follow(report func(To, bool, epoch)) {
	m.source.follow(func(from From, present bool, cause epoch) {
		if to, ok := m.convert(from); ok {
			report(to, present, cause)
		}
	})
}

// Stall ends a run that no retry can help. The key runs again only when something that it read
// changes. The reason is not logged, so the controller should put it in a status.
func Stall(reason error) error { return stalledError{reason} }

// Quiet marks a failure that a status already reports. It is retried, and not logged.
func Quiet(err error) error {
	if err == nil {
		return nil
	}
	return quietError{err}
}

type stalledError struct{ error }

func (e stalledError) Unwrap() error { return e.error }

type quietError struct{ error }

func (e quietError) Unwrap() error { return e.error }

func (t *task) String() string { return fmt.Sprintf("%s %v", t.queue.name, t.key) }
