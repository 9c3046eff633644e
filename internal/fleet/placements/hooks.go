package placements

import (
	"math"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/fleet/helm"
	"github.com/atoll-dev/atoll/internal/fleet/override"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Helm runs a release's install hooks on the clusters that are selected at the time, and then deletes them.
// Its record keeps their manifests. A cluster that comes later is sent those, in Helm's order around the
// release's own objects, until its Jobs have succeeded. A Decision lists the clusters that are past that.

// viaHooks marks the wants of kept hooks.
const viaHooks = "install hooks"

// keptHook is an install hook, and the phase in which it is delivered.
type keptHook struct {
	object *unstructured.Unstructured
	phase  int
}

// catchUp is the order of delivery on the clusters that have yet to run a release's install hooks.
type catchUp struct {
	clusters []string
	phases   map[delivery.ObjectID]int
}

// keptHooks returns a record's install hooks, each once, without the Jobs that run on one cluster. A phase
// ends with a Job, since Helm waits for nothing else.
func keptHooks(record helm.Record) []keptHook {
	var hooks []keptHook
	add := func(objects []*unstructured.Unstructured, phase int) {
		for _, object := range objects {
			if object.GetAnnotations()[fleetv1.RunOnceAnnotation] == "true" || slices.ContainsFunc(hooks, func(h keptHook) bool { return h.object == object }) {
				continue
			}
			hooks = append(hooks, keptHook{object, phase})
			if runs(idOfObject(object)) {
				phase++
			}
		}
	}
	add(record.PreInstall, -1-len(record.PreInstall))
	add(record.PostInstall, 1)
	return hooks
}

// phasesAround returns the phase of each hook, and of what its pods name if that would come too late for it.
func phasesAround(hooks []keptHook) map[delivery.ObjectID]int {
	phases := map[delivery.ObjectID]int{}
	for _, hook := range hooks {
		phases[idOfObject(hook.object)] = hook.phase
	}
	for _, hook := range hooks {
		for _, needed := range selection.Needs(hook.object.Object) {
			if phases[needed] > hook.phase {
				phases[needed] = hook.phase
			}
		}
	}
	return phases
}

// runs reports whether an object is one that runs to its end.
func runs(object delivery.ObjectID) bool {
	return object.GroupKind.String() == "Job.batch" || object.GroupKind.String() == "Pod"
}

// deriveHooks proposes which clusters have run a release's install hooks, and wants them on the others.
func (f *Feature) deriveHooks(pass *reconcile.Pass, key store.Key) error {
	r, _ := f.records.Get(pass, key)
	at := decisionKey(key.Workspace, "hooks", key.Namespace, key.Name)
	before := f.decided(pass, at)
	next := &fleetv1.HookDecision{HelmRelease: fleetv1.HelmRelease{Namespace: key.Namespace, Name: key.Name}, Installed: r.installed.Format(time.RFC3339Nano)}
	var done []string
	if before.Hooks != nil && (before.Hooks.Installed == next.Installed || r.problem != "") {
		done, next.Installed = before.Hooks.Done, before.Hooks.Installed
	}
	if r.installed.IsZero() && r.problem == "" {
		return nil
	}

	var plans []plan
	selected := sets.New[string]()
	for _, placement := range f.namedBy.Keys(pass, key) {
		if p, ok := f.plans.Get(pass, placement); ok {
			plans = append(plans, p)
			selected.Insert(p.clusterNames()...)
		}
	}
	var behind []string
	for _, cluster := range sets.List(selected) {
		if has(done, cluster) || f.hasRunHooks(pass, r, cluster) {
			next.Done = append(next.Done, cluster)
		}
		if !has(done, cluster) && r.deployed && slices.ContainsFunc(r.hooks, keptHook.runs) {
			behind = append(behind, cluster)
		}
	}
	next.Done = append(next.Done, f.stillInstalled(pass, key.Workspace, done, selected, plans)...)
	slices.Sort(next.Done)
	f.propose(pass, at, fleetv1.DecisionSpec{About: "the install hooks of release " + key.Local(), Hooks: next})
	if len(behind) > 0 {
		f.catchUp(pass, r, plans, behind)
	}
	return nil
}

func (h keptHook) runs() bool { return runs(idOfObject(h.object)) }

// stillInstalled returns the clusters that are done and not selected, and may still run the release. Any
// other starts from nothing if it is selected again.
func (f *Feature) stillInstalled(pass *reconcile.Pass, workspace string, done []string, selected sets.Set[string], plans []plan) []string {
	return slices.DeleteFunc(slices.Clone(done), func(cluster string) bool {
		_, joined := f.clusters.Get(pass, store.Key{Workspace: workspace, Name: cluster})
		return selected.Has(cluster) || !joined || len(plans) > 0 && !slices.ContainsFunc(plans, func(p plan) bool {
			return p.spec.DeletionPolicy == fleetv1.DeletionPolicyOrphan || has(f.delivery.Claimed(pass, p.source()), cluster)
		})
	})
}

// hasRunHooks reports whether a selected cluster has run the kept hooks, or gets them from Helm itself.
func (f *Feature) hasRunHooks(pass *reconcile.Pass, r release, cluster string) bool {
	jobs := slices.DeleteFunc(slices.Clone(r.hooks), func(h keptHook) bool { return !h.runs() })
	switch {
	case r.installing && len(jobs) > 0:
		return f.isUnderWay(pass, r.key.Workspace, idOfObject(jobs[0].object))
	case r.installing:
		return true
	}
	return r.deployed && !slices.ContainsFunc(jobs, func(h keptHook) bool {
		seen := f.observedOn(pass, r, cluster, h)
		return seen.State != delivery.Delivered || seen.Lack != ""
	})
}

// isUnderWay reports whether Helm has made a hook, and still waits for it.
func (f *Feature) isUnderWay(pass *reconcile.Pass, workspace string, hook delivery.ObjectID) bool {
	address, _ := f.addressOf(pass, workspace, hook)
	stored := pass.Object(address.Resource, address.Key)
	if stored == nil || hook.Kind != "Job" {
		return stored != nil
	}
	job, err := store.Decode[*batchv1.Job](stored)
	return err == nil && !isComplete(job)
}

// catchUp wants the hooks that have left the workspace on some clusters, and orders all else around them.
func (f *Feature) catchUp(pass *reconcile.Pass, r release, plans []plan, clusters []string) {
	phases := phasesAround(r.hooks)
	for _, hook := range r.hooks {
		p, c, kept := f.revive(pass, r, hook.object)
		if !kept {
			continue
		}
		p.neededOn = clusters
		for _, plan := range plans {
			wants := f.renderer(p, c, plan.spec.Overrides).wants(plan.targets, allotment{phases: everywhere(clusters, phases[p.object])})
			f.putWants(pass, plan, p.object, viaHooks, wants)
		}
	}
	f.catchUps.Put(pass, r.key, catchUp{clusters, phases})
	for _, plan := range plans {
		var remarks []report.Finding
		for _, t := range plan.targets {
			if has(clusters, t.cluster) {
				remarks = append(remarks, f.catchingUp(pass, r, t.cluster))
			}
		}
		f.remarks.Put(pass, remarkKey{placement: plan.key}, remarks)
	}
}

// catchingUp tells how a cluster that has yet to run a release's install hooks stands.
func (f *Feature) catchingUp(pass *reconcile.Pass, r release, cluster string) report.Finding {
	for _, hook := range r.hooks {
		if f.observedOn(pass, r, cluster, hook).Outcome == health.JobFailed {
			return report.Finding{
				Level: report.Trouble, Reason: fleetv1.ReasonUnhealthy, Cluster: cluster, Object: idOfObject(hook.object).String(),
				Message: "has failed, and is an install hook of release " + r.key.Local() + `; the next "helm upgrade" runs the hooks there again`,
			}
		}
	}
	return report.Finding{Level: report.Unhealthy, Reason: fleetv1.ReasonUnhealthy, Cluster: cluster, Message: "has yet to finish the install hooks of release " + r.key.Local()}
}

func (f *Feature) observedOn(pass *reconcile.Pass, r release, cluster string, hook keptHook) delivery.Observation {
	return f.delivery.Observation(pass, delivery.Copy{Cluster: store.Key{Workspace: r.key.Workspace, Name: cluster}, Object: idOfObject(hook.object)})
}

// revive returns the pick and the content of a hook, and false if the workspace still has it.
func (f *Feature) revive(pass *reconcile.Pass, r release, hook *unstructured.Unstructured) (pick, content, bool) {
	address, served := f.addressOf(pass, r.key.Workspace, idOfObject(hook))
	if !served || pass.Object(address.Resource, address.Key) != nil {
		return pick{}, content{}, false
	}
	kind, _ := f.catalog.KindAt(pass, address.Workspace, address.Resource)
	object := hook.DeepCopy()
	// The UID names the run, so it must be the same throughout a revision.
	object.SetUID(types.UID("hook-" + digest(r.installed, r.revision, idOfObject(hook).String())))
	override.EncodeStringData(object.Object)
	p := f.pickOf(pass, kind, address.Key, selection.Candidate{Object: object})
	return p, f.contentOf(pass, address, object), p.travels()
}

// phasesOf returns an object's phase on each cluster that is catching up with its placement's release.
func (f *Feature) phasesOf(pass *reconcile.Pass, plan plan, p pick) map[string]int {
	r := plan.scope.release
	if r == nil {
		return nil
	}
	c, _ := f.catchUps.Get(pass, r.key)
	phase, ordered := c.phases[p.object]
	// What Helm found in place when it began must be in place here too.
	if !ordered && !runs(p.object) && (!r.objects.Has(p.object) || isDefinition(p.object) || p.object.IsNamespace()) {
		phase = math.MinInt32
	}
	return everywhere(c.clusters, phase)
}

func everywhere(clusters []string, phase int) map[string]int {
	phases := make(map[string]int, len(clusters))
	for _, cluster := range clusters {
		phases[cluster] = phase
	}
	return phases
}
