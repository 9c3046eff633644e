package rollouts

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/snapshot"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

type clusterKey struct {
	rollout Key
	cluster string
}

// assignment is the revision of one cluster.
type assignment struct {
	digest string
	// held is set for a cluster that has none yet. It may have copies from before the rollout, which are
	// left as they are, and digest is then that of the oldest revision, if any, which knows them best.
	held bool
}

// Slots returns the source of the copies that have a Version, or may.
func (f *Feature) Slots() reconcile.Source[SlotKey] { return f.slots }

func (f *Feature) deriveAssignments(pass *reconcile.Pass, key Key) error {
	subject, _ := f.Subjects.Get(pass, key)
	record := f.record(pass, key)
	revisions, none := stepping.Assignments(record), assignment{held: true}
	if len(record.History) > 0 {
		none.digest = record.History[0].Digest
	}
	for _, entry := range record.History {
		f.kept.Put(pass, revisionKey{key, entry.Digest}, struct{}{})
	}
	for _, cluster := range subject.Clusters {
		row := none
		if name := revisions[cluster.Name]; name != "" {
			row = assignment{digest: stepping.Entry(record, name).Digest}
		}
		f.assigned.Put(pass, clusterKey{key, cluster.Name}, row)
	}
	return nil
}

type revisionKey struct {
	rollout Key
	digest  string
}

func (k revisionKey) workspace() string { return k.rollout.Workspace }

func revisionInUse(key clusterKey, a assignment) []revisionKey {
	return []revisionKey{{key.rollout, a.digest}}
}

// loaded is a revision's index.
type loaded struct {
	items     map[string]snapshot.Item
	overrides []fleetv1.Override
	problem   string
}

func (f *Feature) deriveLoaded(pass *reconcile.Pass, key revisionKey) error {
	f.loaded.Put(pass, key, f.load(key))
	return nil
}

// load needs no subscription: a snapshot is stored before any record names it, and never changes.
func (f *Feature) load(key revisionKey) *loaded {
	shelf, l := f.shelf(key.rollout), &loaded{}
	var err error
	l.items, err = shelf.Index(key.digest)
	if item, has := l.items[overridesKey]; has && err == nil {
		var value []byte
		if value, err = shelf.Value(item); err == nil {
			err = json.Unmarshal(value, &l.overrides)
		}
	}
	if err != nil {
		l.problem = unreadable(err)
	}
	return l
}

func unreadable(err error) string { return fmt.Sprintf("its revision cannot be read: %v", err) }

// slot is what a cluster's revision has of one object. It has no digest if only the workspace has the object.
type slot struct {
	digest    string
	held      bool
	problem   string
	overrides []fleetv1.Override
	// overridden is the digest of the overrides.
	overridden string
}

func (s slot) equal(other slot) bool {
	return s.digest == other.digest && s.held == other.held && s.problem == other.problem && s.overridden == other.overridden
}

func lackedObject(key SlotKey, s slot) []ObjectKey {
	if s.digest != "" || s.held || key.Object.IsNamespace() {
		return nil
	}
	return []ObjectKey{key.ObjectKey}
}

func (f *Feature) deriveSlots(pass *reconcile.Pass, key clusterKey) error {
	assigned, ok := f.assigned.Get(pass, key)
	if !ok {
		return nil
	}
	revision, ok := f.loaded.Get(pass, revisionKey{key.rollout, assigned.digest})
	if !ok {
		// The row is on its way. Waiting for it would leave the cluster's copies unwanted for a moment.
		revision = f.load(revisionKey{key.rollout, assigned.digest})
	}
	row := slot{held: assigned.held || revision.problem != "", problem: revision.problem, overrides: revision.overrides, overridden: revision.items[overridesKey].Digest}
	for _, object := range f.frozenOf.Keys(pass, key.rollout) {
		f.slots.Put(pass, SlotKey{object, key.cluster}, row)
	}
	for name, item := range revision.items {
		if id, isObject := idOf(name); isObject {
			row.digest = item.Digest
			f.slots.Put(pass, SlotKey{ObjectKey{key.rollout, id}, key.cluster}, row)
		}
	}
	return nil
}

type contentKey struct {
	ObjectKey
	digest string
}

func contentInUse(key SlotKey, s slot) []contentKey {
	if s.digest == "" {
		return nil
	}
	return []contentKey{{key.ObjectKey, s.digest}}
}

func (f *Feature) deriveThawed(pass *reconcile.Pass, key contentKey) error {
	f.thawed.Put(pass, key, f.thaw(pass, key))
	return nil
}

// thaw makes the manifest of an object in a revision. One that has not changed since shares the workspace's.
func (f *Feature) thaw(pass *reconcile.Pass, key contentKey) Object {
	now, _ := f.frozen.Get(pass, key.ObjectKey)
	if now.item.Digest == key.digest {
		return now.live
	}
	content, err := f.read(key.Rollout, snapshot.Item{Digest: key.digest, Secret: isSecret(key.Object)})
	object := Object{
		Kind:    member.Kind{GroupVersionKind: key.Object.WithVersion(content.Version), Resource: content.Resource},
		Problem: content.Problem, Replicas: content.Replicas, Implied: content.Implied, Brought: content.Brought,
	}
	if err == nil && content.Replicas != nil {
		err = unstructured.SetNestedField(content.Body, int64(f.replicas(pass, key.ObjectKey, now)), content.Replicas...)
	}
	if err == nil && content.Body != nil {
		object.Manifest, err = f.maker.Restore(content.Body)
	}
	if err != nil {
		object.Problem = unreadable(err)
	}
	return object
}

// replicas returns those of the workspace's object, or the last that it had.
func (f *Feature) replicas(pass *reconcile.Pass, key ObjectKey, now frozen) int32 {
	if now.replicas != nil {
		return *now.replicas
	}
	return f.record(pass, key.Rollout).Replicas[itemKey(key.Object)]
}

// Version is what one cluster is to have of one object.
type Version struct {
	// Object and Overrides are those of the cluster's revision.
	Object    Object
	Overrides []fleetv1.Override
	// Held is set if the cluster has no revision yet, and keeps whatever it has.
	Held bool
	// Live is the object as the workspace has it, or nil if it is no longer selected.
	Live *Object
	// Lacking is set while some cluster has yet to get the object at all.
	Lacking bool
}

// Version returns what a cluster is to have of an object, and false if that is nothing. One that a hook
// names there does not wait for its stage, but keeps the content that the cluster's revision has.
func (f *Feature) Version(pass *reconcile.Pass, key SlotKey, namedByHook bool) (Version, bool) {
	s, ok := f.slots.Get(pass, key)
	if !ok {
		return Version{}, false
	}
	v := Version{Overrides: s.overrides, Held: s.held && !namedByHook, Lacking: f.lacking.Has(pass, key.ObjectKey)}
	if now, selected := f.frozen.Get(pass, key.ObjectKey); selected {
		v.Live = &now.live
	}
	switch {
	case v.Live != nil && (key.Object.IsNamespace() && (s.held || s.digest == "") || namedByHook && s.digest == ""):
		// Hooks bypass the stages, and need somewhere to run and what their pods name.
		v.Object, v.Held = *v.Live, false
	case s.digest != "":
		var derived bool
		if v.Object, derived = f.thawed.Get(pass, contentKey{key.ObjectKey, s.digest}); !derived {
			v.Object = f.thaw(pass, contentKey{key.ObjectKey, s.digest})
		}
	case v.Live == nil:
		ok = false
	default:
		v.Object, ok = *v.Live, s.held
	}
	if s.problem != "" {
		v.Object, v.Held = Object{Kind: v.Object.Kind, Problem: s.problem}, false
	}
	return v, ok
}
