package placements

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/schedule"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A Job that runs once is given one cluster, whatever number of placements select it. The decision lasts
// as long as the Job, and never changes: a cluster that is out of sight may have run it.

func (f *Feature) registerJobs(r *reconcile.Runtime) {
	jobs := store.ResourceOf(batchv1.Resource("jobs"))
	asking := indexPicks(f.picks, func(key pickKey, p pick) (reconcile.Address, bool) { return key.object, p.once })
	decided := reconcile.NewStoredIndex(f.stored, func(key store.Key, decision *fleetv1.Decision) []reconcile.Address {
		if job := decision.Spec.Job; job != nil {
			return []reconcile.Address{{Resource: jobs, Key: store.Key{Workspace: key.Workspace, Namespace: job.Namespace, Name: job.Name}}}
		}
		return nil
	})
	reconcile.Derive(r, "single Jobs", workspaceOfObject, f.deriveJob, asking, decided)
}

// jobKey returns the key of the decision about the Job that is stored at an address now.
func (f *Feature) jobKey(pass *reconcile.Pass, address reconcile.Address) store.Key {
	var uid any
	if stored := pass.Object(address.Resource, address.Key); stored != nil {
		if meta, err := stored.Meta(); err == nil {
			uid = meta.GetUID()
		}
	}
	return decisionKey(address.Workspace, "job", uid)
}

func (f *Feature) deriveJob(pass *reconcile.Pass, address reconcile.Address) error {
	stored := pass.Object(address.Resource, address.Key)
	if stored == nil {
		return nil
	}
	job, err := store.Decode[*batchv1.Job](stored)
	if err != nil {
		return err
	}
	picks := f.travelling.List(pass, address)
	var targets, first []target
	for key, p := range picks {
		plan, _ := f.plans.Get(pass, key.placement)
		targets = append(targets, plan.targets...)
		// A migration must not come after the clusters that need it. A hook waits for no stage.
		if p.hook {
			first = append(first, plan.targets...)
		} else {
			first = append(first, plan.firstStage()...)
		}
	}
	at := f.jobKey(pass, address)
	spec := f.decided(pass, at)
	if spec.Job == nil {
		if cluster := clusterForJob(address.Key, first); cluster != "" {
			f.propose(pass, at, fleetv1.DecisionSpec{
				About: "the cluster of job " + address.Local(), Job: &fleetv1.JobDecision{Namespace: job.Namespace, Name: job.Name, Cluster: cluster},
			})
		}
		return nil
	}
	f.propose(pass, at, spec)
	if !slices.ContainsFunc(targets, func(t target) bool { return t.cluster == spec.Job.Cluster }) {
		for key, p := range picks {
			f.remarks.Put(pass, remarkKey{placement: key.placement, object: p.object}, []report.Finding{strandedJob(p, job, spec.Job.Cluster)})
		}
	}
	return nil
}

// clusterForJob returns one of the targets that the hub can reach, or "".
func clusterForJob(job store.Key, targets []target) string {
	choice := schedule.Choice{Subject: job.Local(), Count: 1}
	for _, t := range targets {
		if t.chosen && !t.unreachable {
			choice.Candidates = append(choice.Candidates, schedule.Candidate{Name: t.cluster, Avoided: t.cordoned || t.paused})
		}
	}
	if chosen := choice.Chosen(); len(chosen) > 0 {
		return chosen[0]
	}
	return ""
}

func strandedJob(p pick, job *batchv1.Job, cluster string) report.Finding {
	if isComplete(job) {
		return report.Finding{Level: report.Note, Object: p.object.String(), Message: "has run on cluster " + cluster + ", and runs on no other"}
	}
	return report.Finding{
		Level: report.Trouble, Reason: fleetv1.ReasonUnschedulable, Object: p.object.String(),
		Message: "was given to cluster " + cluster + ", which is no longer selected; it may have run there, so to run it elsewhere delete it and apply it anew",
	}
}

func isComplete(job *batchv1.Job) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == batchv1.JobComplete && c.Status == corev1.ConditionTrue
	})
}
