package placements

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A placement with a rollout makes no wants of its picks, but for Helm's hooks. It offers them to package
// rollouts, and makes a want of what that says each cluster is to run. Clusters and shares are today's.

// earlier is the Version of a want whose content the workspace has since changed.
const earlier = "earlier"

// staging holds what the wants of revisions tell each other, and the scheduler.
type staging struct {
	rollouts *rollouts.Feature
	// named has a row for each object that a copy's pods name on its cluster, and namers finds those of an object.
	named  *reconcile.Table[namedKey, struct{}]
	namers *reconcile.Index[rollouts.SlotKey, namedKey, struct{}]
	// divided has the workloads of revisions whose replicas are divided, which the workspace may have lost.
	divided    *reconcile.Table[rollouts.SlotKey, stagedWorkload]
	dividedFor *reconcile.Index[pickKey, rollouts.SlotKey, stagedWorkload]
}

type namedKey struct {
	rollouts.SlotKey
	by  delivery.ObjectID
	via string
}

type stagedWorkload struct {
	key     pickKey
	pick    pick
	content content
}

func newStaging(r *reconcile.Runtime, feature *rollouts.Feature) staging {
	s := staging{
		rollouts: feature,
		named:    reconcile.NewTable[namedKey, struct{}](r, nil),
		divided:  reconcile.NewTable[rollouts.SlotKey](r, func(a, b stagedWorkload) bool { return a.key == b.key && a.content.equal(b.content) }),
	}
	s.namers = reconcile.NewIndex(s.named, func(key namedKey, _ struct{}) []rollouts.SlotKey { return []rollouts.SlotKey{key.SlotKey} })
	s.dividedFor = reconcile.NewIndex(s.divided, func(_ rollouts.SlotKey, w stagedWorkload) []pickKey { return []pickKey{w.key} })
	return s
}

func (f *Feature) registerStaging(r *reconcile.Runtime) {
	reconcile.Derive(r, "staged wants", func(key rollouts.SlotKey) string { return key.Rollout.Workspace }, f.deriveStagedWant, f.rollouts.Slots())
}

func (p plan) rollout() rollouts.Key { return rollouts.KeyOf(p.key, p.uid) }

// offerPlan makes a placement the subject of a rollout, if it asks for one.
func (f *Feature) offerPlan(pass *reconcile.Pass, p plan, matching []*fleetv1.Cluster, failed []string) {
	if p.spec.Rollout == nil {
		return
	}
	subject := rollouts.Subject{
		Placement: p.key, Strategy: *p.spec.Rollout, Overrides: p.spec.Overrides,
		Suspended: p.spec.Suspend, Edited: p.generation > 1, Unsure: len(p.scope.mistakes) > 0,
	}
	for _, t := range p.targets {
		cluster := stepping.Cluster{Name: t.cluster}
		if t.chosen {
			cluster.Stage = stepping.StageOf(subject.Strategy, t.cluster, t.labels)
		}
		subject.Clusters = append(subject.Clusters, cluster)
	}
	for _, cluster := range matching {
		if has(failed, cluster.Name) {
			subject.Vacated = append(subject.Vacated, stepping.StageOf(subject.Strategy, cluster.Name, cluster.Labels))
		}
	}
	f.rollouts.Subjects.Put(pass, p.rollout(), subject)
}

// firstStage returns the chosen clusters that are the first to get a change: all, without a rollout.
func (p plan) firstStage() []target {
	if p.spec.Rollout == nil {
		return p.targets
	}
	members := map[string][]target{}
	for _, t := range p.targets {
		if t.chosen {
			stage := stepping.StageOf(*p.spec.Rollout, t.cluster, t.labels)
			members[stage] = append(members[stage], t)
		}
	}
	for _, stage := range p.spec.Rollout.Stages {
		if len(members[stage.Name]) > 0 {
			return members[stage.Name]
		}
	}
	return members[fleetv1.LastStage]
}

// offerPick makes a pick part of the next revision, with all that its pods name on any cluster or on none.
func (f *Feature) offerPick(pass *reconcile.Pass, plan plan, address reconcile.Address, p pick, c content) error {
	if !plan.scope.all {
		wants := f.renderer(p, c, plan.spec.Overrides).wants(plan.targets, allotment{})
		wants[""] = delivery.Want{Manifest: c.manifest}
		f.bring(pass, plan, p.object, rollouts.Via, wants)
	}
	var uid types.UID
	if address.Resource == f.secrets.Resource() {
		if secret, ok := f.secrets.Get(pass, address.Key); ok {
			uid = secret.UID
		}
	}
	brought := p.neededOn != nil
	forHooks := brought && !slices.ContainsFunc(f.needsOf.Keys(pass, address), func(need needKey) bool {
		return need.placement == plan.key && need.via == rollouts.Via
	})
	return f.rollouts.PutObject(pass, rollouts.ObjectKey{Rollout: plan.rollout(), Object: p.object}, uid, rollouts.Object{
		Kind: p.kind, Manifest: c.manifest, Problem: c.problem, Replicas: p.replicas, Implied: p.implied, Brought: brought, ForHooks: forHooks,
	})
}

// stagedCopy is one object of a revision, on its way to one cluster.
type stagedCopy struct {
	rollouts.Version
	plan    plan
	target  target
	address reconcile.Address
	pick    pick
	content content
}

// deriveStagedWant puts the want of one copy, from its cluster's revision.
func (f *Feature) deriveStagedWant(pass *reconcile.Pass, key rollouts.SlotKey) error {
	s, ok := f.stagedCopy(pass, key)
	if !ok {
		return nil
	}
	if _, divided := replicasOf(s.plan, s.pick, s.content); divided {
		f.divided.Put(pass, key, stagedWorkload{pickKey{s.plan.key, s.address}, s.pick, s.content})
	}
	want, wanted := f.stagedWant(s, f.allotmentOf(pass, s.plan, s.address, s.pick, s.content))
	if !wanted {
		return nil
	}
	c := delivery.Copy{Cluster: store.Key{Workspace: key.Rollout.Workspace, Name: key.Cluster}, Object: key.Object}
	f.delivery.PutWant(pass, delivery.WantKey{Copy: c, Source: s.plan.uid, Via: rollouts.Via}, want)
	if want.Manifest == nil && !s.Held && want.Waiting != rollouts.Spent {
		f.holds.Put(pass, holdKey{s.plan.key, key.Object, rollouts.Via + "/" + key.Cluster}, struct{}{})
	}
	f.putNamed(pass, s.plan, c, rollouts.Via, want)
	return nil
}

// stagedCopy returns what a slot's want is made of, and false if the object is not for that cluster.
func (f *Feature) stagedCopy(pass *reconcile.Pass, key rollouts.SlotKey) (s stagedCopy, ok bool) {
	subject, _ := f.rollouts.Subjects.Get(pass, key.Rollout)
	s.plan, _ = f.outlines.Get(pass, subject.Placement)
	i, selected := slices.BinarySearchFunc(s.plan.targets, key.Cluster, func(t target, name string) int { return cmp.Compare(t.cluster, name) })
	namers := f.namers.Keys(pass, key)
	namedByHook := slices.ContainsFunc(namers, func(namer namedKey) bool { return namer.via != rollouts.Via })
	if s.Version, ok = f.rollouts.Version(pass, key, namedByHook); !ok || !selected || s.plan.spec.Rollout == nil {
		return s, false
	}
	s.target = s.plan.targets[i]
	s.address, _ = f.addressOf(pass, key.Rollout.Workspace, key.Object)
	live, _ := f.picks.Get(pass, pickKey{s.plan.key, s.address})
	s.pick, s.content = pickOfRevision(key.Object, s.Object)
	s.pick.created = live.created
	switch {
	case live.hook:
		return s, false
	case s.Held:
		return s, live.goesTo(key.Cluster)
	}
	return s, !s.Object.Brought || len(namers) > 0
}

func pickOfRevision(id delivery.ObjectID, object rollouts.Object) (pick, content) {
	p := pick{object: id, kind: object.Kind, replicas: object.Replicas, implied: object.Implied}
	p.once = runOf(object.Manifest) != "" && object.Manifest.Annotation(fleetv1.RunOnceAnnotation) == "true"
	return p, content{object.Manifest, object.Problem}
}

// runOf returns the UID that a Job has or had in the workspace, and "" for anything else.
func runOf(m *manifest.Manifest) string {
	if m == nil {
		return ""
	}
	return m.Annotation(manifest.RunAnnotation)
}

// stagedWant returns a copy's want, marked if the workspace's object would give it another.
func (f *Feature) stagedWant(s stagedCopy, a allotment) (delivery.Want, bool) {
	if s.pick.once && (s.Live == nil || runOf(s.Live.Manifest) != runOf(s.content.manifest)) {
		a.only, a.undecided = "", rollouts.Spent
	}
	want, wanted := f.renderer(s.pick, s.content, s.Overrides).wants([]target{s.target}, a)[s.target.cluster]
	present := want.Hash()
	if s.Live == nil {
		present = ""
	} else if s.Live.Manifest != s.content.manifest || len(s.Overrides)+len(s.plan.spec.Overrides) > 0 {
		p, c := pickOfRevision(s.pick.object, *s.Live)
		present = f.renderer(p, c, s.plan.spec.Overrides).wants([]target{s.target}, a)[s.target.cluster].Hash()
	}
	switch {
	case s.Held:
		want.Manifest, want.Problem, want.Waiting, want.Behind, want.Version = nil, "", "waits for its stage", true, present
	case want.Hash() != present:
		want.Behind, want.Version = true, earlier
	}
	// A cluster that lacks the object has no want to say so, since that would keep a rollback from pruning it.
	want.Behind = want.Behind || s.Lacking
	return want, wanted
}

// putNamed has a cluster get what the pods of a want name, as its revision has it.
func (f *Feature) putNamed(pass *reconcile.Pass, plan plan, c delivery.Copy, via string, want delivery.Want) {
	if plan.spec.Rollout == nil || want.Manifest == nil {
		return
	}
	for _, id := range selection.Needs(want.Manifest.Body) {
		slot := rollouts.SlotKey{ObjectKey: rollouts.ObjectKey{Rollout: plan.rollout(), Object: id}, Cluster: c.Cluster.Name}
		f.named.Put(pass, namedKey{slot, c.Object, via}, struct{}{})
	}
}

// workloadAt returns the workload to divide: the workspace's, or else one that a revision still has.
func (f *Feature) workloadAt(pass *reconcile.Pass, key pickKey) (pick, content, bool) {
	if p, picked := f.picks.Get(pass, key); picked {
		c, _ := f.contents.Get(pass, key.object)
		return p, c, true
	}
	staged := f.dividedFor.List(pass, key)
	if len(staged) == 0 {
		return pick{}, content{}, false
	}
	first := staged[slices.MinFunc(slices.Collect(maps.Keys(staged)), func(a, b rollouts.SlotKey) int { return cmp.Compare(a.Cluster, b.Cluster) })]
	return first.pick, first.content, true
}

// againstWorkspace returns what a report means to a status, which compares copies with the workspace's objects.
// It may change only the report of a want that is Behind, since delivery counts the others without it.
func againstWorkspace(r delivery.Report) delivery.Observation {
	observed := r.Observation
	if r.Key.Via == rollouts.Via && r.Want.Version == earlier && observed.State == delivery.Delivered {
		observed.State, observed.Message = delivery.Pending, "has the content of an earlier revision"
		observed.Pods.Updated = 0
		if observed.Lack != "" {
			observed.Message += "; it is not ready: " + observed.Lack
		}
	}
	return observed
}

// keptByRevisions returns the copies of an object that nothing picks any more, on the clusters that wait.
func (f *Feature) keptByRevisions(pass *reconcile.Pass, address reconcile.Address, object delivery.ObjectID) (kept []delivery.Leftover) {
	if f.travelling.Has(pass, address) {
		return nil
	}
	for _, r := range f.delivery.ReportsOf(pass, delivery.Subject{Workspace: address.Workspace, Object: object}) {
		if r.Key.Via == rollouts.Via {
			kept = append(kept, delivery.Leftover{Copy: r.Key.Copy, Message: "is kept there for as long as that cluster's revision has it"})
		}
	}
	return kept
}
