package placements

import (
	"slices"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// holdKey names an object of which a placement holds some copy as it is. What that copy needs is not known,
// so nothing that the placement has merely brought along is pruned meanwhile.
type holdKey struct {
	placement store.Key
	object    delivery.ObjectID
	via       string
}

// deriveWants puts the wants of one pick, and what they need.
func (f *Feature) deriveWants(pass *reconcile.Pass, key pickKey) error {
	p, picked := f.picks.Get(pass, key)
	plan, planned := f.outlines.Get(pass, key.placement)
	c, made := f.contents.Get(pass, key.object)
	if !picked || !planned || !made || !p.travels() {
		return nil
	}
	if f.delivery.IsClaimed(p.object.GroupKind) {
		f.delivery.Selections.Put(pass, delivery.SelectionKey{Source: plan.source(), Object: p.object},
			delivery.Selection{Clusters: plan.clusterNames(), Since: later(plan.created, p.created).UTC()})
		return nil
	}
	if plan.spec.Rollout != nil && !p.hook {
		return f.offerPick(pass, plan, key.object, p, c)
	}
	wants := f.renderer(p, c, plan.spec.Overrides).wants(plan.targets, f.allotmentOf(pass, plan, key.object, p, c))
	f.putWants(pass, plan, p.object, "", wants)
	return nil
}

// wants returns the object's want on each of those targets that gets one, by the cluster's name.
func (r *renderer) wants(targets []target, a allotment) map[string]delivery.Want {
	wants := make(map[string]delivery.Want, len(targets))
	for _, t := range targets {
		if !r.pick.goesTo(t.cluster) || a.only != "" && a.only != t.cluster || has(a.spared, t.cluster) {
			continue
		}
		want := r.want(t, a.share(t.cluster))
		if waiting := a.waiting(t.cluster); waiting != "" && want.Manifest != nil {
			want.Manifest, want.Waiting = nil, waiting
		}
		want.Behind = want.Behind || a.stale
		want.Phase = a.phases[t.cluster]
		wants[t.cluster] = want
	}
	return wants
}

// putWants puts an object's wants, and has what their pods name sent to the same clusters.
func (f *Feature) putWants(pass *reconcile.Pass, plan plan, object delivery.ObjectID, via string, wants map[string]delivery.Want) {
	f.delivery.PutWants(pass, plan.source(), object, via, wants)
	for cluster, want := range wants {
		c := delivery.Copy{Cluster: store.Key{Workspace: plan.key.Workspace, Name: cluster}, Object: object}
		if want.Manifest == nil {
			f.holds.Put(pass, holdKey{plan.key, object, via}, struct{}{})
		}
		f.putNamed(pass, plan, c, via, want)
	}
	f.bring(pass, plan, object, via, wants)
}

// bring has a placement pick what the pods of an object's wants name.
func (f *Feature) bring(pass *reconcile.Pass, plan plan, object delivery.ObjectID, via string, wants map[string]delivery.Want) {
	if plan.scope.all {
		return
	}
	for needed, clusters := range needsOf(wants) {
		if address, ok := f.addressOf(pass, plan.key.Workspace, needed); ok {
			f.needs.Put(pass, needKey{pickKey{plan.key, address}, object, via}, clusters)
		}
	}
}

// needsOf returns what the pods of some wants name, each with its clusters, sorted.
func needsOf(wants map[string]delivery.Want) map[delivery.ObjectID][]string {
	named := map[*manifest.Manifest][]delivery.ObjectID{}
	needs := map[delivery.ObjectID][]string{}
	for cluster, want := range wants {
		if want.Manifest == nil {
			continue
		}
		if _, known := named[want.Manifest]; !known {
			named[want.Manifest] = selection.Needs(want.Manifest.Body)
		}
		for _, id := range named[want.Manifest] {
			needs[id] = append(needs[id], cluster)
		}
	}
	for _, clusters := range needs {
		slices.Sort(clusters)
	}
	return needs
}
