// Package rollouts stands between what a placement selects now and what each of its clusters is to run.
//
// A placement with a rollout puts a Subject, and an Object for all that it selects. Once those have
// settled, the controller stores them as a revision, and records which cluster is to run which. The
// placement then makes its wants from Versions, which follow only what is stored:
//
//	frozen     per object               its content without its replicas, as a revision holds it
//	candidate  per placement            the snapshot that would be cut now
//	loaded     per revision in use      its index
//	slot       per cluster and object   what the cluster's revision has of the object
//	thawed     per content in a slot    its manifest, with the replicas that the object has now
//
// So a step costs work only for the clusters that it moves, and a placement without a rollout nothing.
package rollouts

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/snapshot"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// Via marks the wants that are made from Versions.
	Via = "rollout"
	// Spent is what the want of a Job that runs once waits for, if only an earlier revision has that run.
	// It is held and not sent again, and holds no stage up.
	Spent = "belongs to an earlier revision, and is not run again"
)

// Key names a placement's rollout. It is the key of its PlacementRollout.
type Key = store.Key

// KeyOf returns that of a placement, whose own key has no namespace if it is a ClusterPlacement.
func KeyOf(placement store.Key, uid types.UID) Key {
	if placement.Namespace == "" {
		placement.Namespace = metav1.NamespaceSystem
	}
	return Key{Workspace: placement.Workspace, Namespace: placement.Namespace, Name: string(uid)}
}

func sourceOf(key Key) delivery.Source {
	return delivery.Source{Workspace: key.Workspace, UID: types.UID(key.Name)}
}

// Subject is a placement that has a rollout.
type Subject struct {
	Placement store.Key
	Strategy  fleetv1.RolloutStrategy
	Overrides []fleetv1.Override
	Suspended bool
	// Edited is set if the placement may have delivered before it had a rollout.
	Edited bool
	// Unsure is set while part of what it selects cannot be understood. A revision would then lack objects
	// that are meant, so none is cut.
	Unsure bool
	// Clusters are sorted by name, and have no Standing.
	Clusters []stepping.Cluster
	// Vacated names the stages of the clusters that failover has left out.
	Vacated []string
}

// ObjectKey names one object of a rollout.
type ObjectKey struct {
	Rollout Key
	Object  delivery.ObjectID
}

// SlotKey names one object of a rollout on one cluster.
type SlotKey struct {
	ObjectKey
	Cluster string
}

// Feature holds the tables of rollouts.
type Feature struct {
	// Subjects is put by placements' derivations.
	Subjects *reconcile.Table[Key, Subject]

	runtime  *reconcile.Runtime
	members  *member.Table
	delivery *delivery.Engine
	maker    *manifest.Maker

	records    *reconcile.Stored[*fleetv1.PlacementRollout]
	revisions  *reconcile.Stored[*fleetv1.PlacementRevision]
	subjectsBy *reconcile.Index[store.Key, Key, Subject]
	frozen     *reconcile.Table[ObjectKey, frozen]
	frozenOf   *reconcile.Index[Key, ObjectKey, frozen]
	candidates *reconcile.Table[Key, *candidate]
	assigned   *reconcile.Table[clusterKey, assignment]
	kept       *reconcile.Table[revisionKey, struct{}]
	loaded     *reconcile.Table[revisionKey, *loaded]
	slots      *reconcile.Table[SlotKey, slot]
	lacking    *reconcile.Index[ObjectKey, SlotKey, slot]
	thawed     *reconcile.Table[contentKey, Object]
	clocks     *reconcile.Table[Key, clock]
	refusals   *reconcile.Table[Key, string]
}

// Register adds the controllers of rollouts.
func Register(r *reconcile.Runtime, members *member.Table, engine *delivery.Engine) *Feature {
	f := &Feature{
		Subjects:   reconcile.NewTable[Key, Subject](r, nil),
		runtime:    r,
		members:    members,
		delivery:   engine,
		maker:      manifest.NewMaker(),
		records:    reconcile.NewStored[*fleetv1.PlacementRollout](r, fleetv1.PlacementRolloutResource),
		revisions:  reconcile.NewStored[*fleetv1.PlacementRevision](r, fleetv1.PlacementRevisionResource),
		frozen:     reconcile.NewTable[ObjectKey](r, frozen.equal),
		candidates: reconcile.NewTable[Key](r, (*candidate).equal),
		assigned:   reconcile.NewTable[clusterKey, assignment](r, nil),
		kept:       reconcile.NewTable[revisionKey, struct{}](r, nil),
		loaded:     reconcile.NewTable[revisionKey](r, func(a, b *loaded) bool { return a.problem == b.problem }),
		slots:      reconcile.NewTable[SlotKey](r, slot.equal),
		thawed:     reconcile.NewTable[contentKey](r, Object.equal),
		clocks:     reconcile.NewTable[Key, clock](r, nil),
		refusals:   reconcile.NewTable[Key, string](r, nil),
	}
	f.subjectsBy = reconcile.NewIndex(f.Subjects, func(key Key, s Subject) []store.Key {
		return []store.Key{{Workspace: key.Workspace, Name: s.Placement.Name}}
	})
	f.frozenOf = reconcile.NewIndex(f.frozen, func(key ObjectKey, _ frozen) []Key { return []Key{key.Rollout} })
	f.lacking = reconcile.NewIndex(f.slots, lackedObject)
	inUse, contents := reconcile.NewIndex(f.assigned, revisionInUse), reconcile.NewIndex(f.slots, contentInUse)

	reconcile.Derive(r, "rollout candidates", reconcile.WorkspaceOf, f.deriveCandidate, f.Subjects)
	reconcile.Derive(r, "rollout assignments", reconcile.WorkspaceOf, f.deriveAssignments, f.Subjects)
	reconcile.Derive(r, "rollout revisions", revisionKey.workspace, f.deriveLoaded, inUse)
	reconcile.Derive(r, "rollout jobs", revisionKey.workspace, f.deriveRuns, f.kept)
	reconcile.Derive(r, "rollout slots", func(key clusterKey) string { return key.rollout.Workspace }, f.deriveSlots, f.assigned)
	reconcile.Derive(r, "rollout contents", func(key contentKey) string { return key.Rollout.Workspace }, f.deriveThawed, contents)
	reconcile.Register(r, reconcile.Controller[Key]{Name: "rollouts", Run: f.run}, f.Subjects, f.records)
	return f
}

func (f *Feature) shelf(key Key) snapshot.Shelf {
	return snapshot.Shelf{Store: f.runtime.Store(), Owner: key}
}

func (f *Feature) record(pass *reconcile.Pass, key Key) fleetv1.RolloutRecord {
	if stored, ok := f.records.Get(pass, key); ok {
		return stored.Spec
	}
	return fleetv1.RolloutRecord{}
}

func (f *Feature) fleet(subject Subject) stepping.Fleet {
	return stepping.Fleet{
		Strategy: subject.Strategy, Suspended: subject.Suspended, Clusters: subject.Clusters, Vacated: subject.Vacated, Now: time.Now(), Watching: f.runtime.Since(),
	}
}
