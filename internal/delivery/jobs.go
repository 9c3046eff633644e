package delivery

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A Job is created suspended, enters the ledger when it is seen on the member, and only then starts. It
// leaves the ledger only if it is seen to be deleted unfinished. One that is in the ledger is never created
// again: it may have finished, and been removed by its TTL, while the hub was not looking.

// unstartedHash stands in the place of the hash on a Job that waits to be recorded.
const unstartedHash = "unstarted"

func unstarted(job map[string]any) map[string]any {
	job = runtime.DeepCopyJSON(job)
	manifest.Replace(job, fieldpath.MakePathOrDie("spec", "suspend"), true)
	manifest.Replace(job, fieldpath.MakePathOrDie("metadata", "annotations", stamp.HashAnnotation), unstartedHash)
	return job
}

func isUnstarted(live *member.Object) bool {
	return live.Annotations[stamp.HashAnnotation] == unstartedHash
}

// HasRun reports whether a member's ledger has a Job, by its UID in the workspace. It is then not made there again.
func (e *Engine) HasRun(pass *reconcile.Pass, cluster store.Key, job types.UID) bool {
	ledger, stored := e.ledgers.Get(pass, cluster)
	return stored && findJob(ledger.Spec.Jobs, job) >= 0
}

func (s *sending) isRunRecorded() bool { return s.HasRun(s.pass, s.copy.Cluster, s.run()) }

// Run is a Job in some version of a source's content.
type Run struct {
	Source  Source
	Version string
	// Job is the UID that it has or had in the workspace.
	Job types.UID
}

// KeepRun has the ledgers remember a Job that may be wanted again after the workspace has lost it. It is
// for a derivation, as Table.Put is.
func (e *Engine) KeepRun(pass *reconcile.Pass, run Run) {
	e.recorded.keptRuns.Put(pass, run, struct{}{})
}

// mayComeAgain reports whether a ledger's Job is still in the workspace, is kept, or is wanted on the member without being there.
func (e *Engine) mayComeAgain(pass *reconcile.Pass, cluster store.Key, job fleetv1.LedgerJob) bool {
	inWorkspace, ok := e.jobs.Get(pass, store.Key{Workspace: cluster.Workspace, Namespace: job.Namespace, Name: job.Name})
	if ok && inWorkspace.UID == job.UID || e.recorded.keptRunsOf.Has(pass, job.UID) {
		return true
	}
	for _, want := range e.board.wantsOf(pass, Copy{cluster, ObjectID{jobKind(), job.Namespace, job.Name}}) {
		if want.Manifest == nil || want.Manifest.Annotation(manifest.RunAnnotation) == string(job.UID) {
			return true
		}
	}
	return false
}

func isJob(kind schema.GroupKind) bool { return kind == jobKind() }

func jobKind() schema.GroupKind { return schema.GroupKind{Group: "batch", Kind: "Job"} }

// runOf returns the UID of the workspace's Job that a copy is a run of.
func runOf(job *member.Object) types.UID { return types.UID(job.Annotations[manifest.RunAnnotation]) }

func findJob(jobs []fleetv1.LedgerJob, run types.UID) int {
	return slices.IndexFunc(jobs, func(job fleetv1.LedgerJob) bool { return job.UID == run })
}

// seenJobs are the Jobs on a member that bear a workspace's labels, and those that were just deleted.
type seenJobs struct {
	query            member.Query
	owner            stamp.Owner
	present, deleted []*member.Object
	// orphaned tells those of the deleted that may only have lost their labels, at the hub's own hand.
	orphaned func(*member.Object) bool
}

func (e *Engine) seenJobs(pass *reconcile.Pass, cluster store.Key) seenJobs {
	query, sent := e.recorded.kinds.Get(pass, kindOn{cluster, jobKind()})
	if !sent {
		return seenJobs{}
	}
	seen := seenJobs{query: query, owner: e.Owner(cluster.Workspace), deleted: e.objects.ListDeleted(pass, query)}
	seen.orphaned = func(job *member.Object) bool {
		c := Copy{cluster, ObjectID{jobKind(), job.Namespace, job.Name}}
		return !e.board.isWanted(pass, c) && e.verdict(pass, c, job).fate == Orphan
	}
	// Jobs that are unknown add nothing, and absence removes nothing.
	seen.present, _ = e.objects.List(pass, query, "")
	return seen
}

// update returns a ledger's Jobs with what has been seen. It may change its argument.
func (s seenJobs) update(jobs []fleetv1.LedgerJob) []fleetv1.LedgerJob {
	for _, job := range s.deleted {
		jobs = s.enter(jobs, job)
		if i := findJob(jobs, runOf(job)); i >= 0 && jobs[i].Outcome == "" && s.owner.Made(jobKind(), job) && !s.orphaned(job) {
			jobs = slices.Delete(jobs, i, i+1)
		}
	}
	for _, job := range s.present {
		jobs = s.enter(jobs, job)
	}
	slices.SortFunc(jobs, func(a, b fleetv1.LedgerJob) int { return cmp.Compare(a.UID, b.UID) })
	return jobs
}

func (s seenJobs) enter(jobs []fleetv1.LedgerJob, job *member.Object) []fleetv1.LedgerJob {
	if runOf(job) == "" || !s.owner.Made(jobKind(), job) {
		return jobs
	}
	i := findJob(jobs, runOf(job))
	if i < 0 {
		i, jobs = len(jobs), append(jobs, fleetv1.LedgerJob{Namespace: job.Namespace, Name: job.Name, UID: runOf(job)})
	}
	jobs[i].Outcome = cmp.Or(jobs[i].Outcome, health.JobOutcome(job.Content))
	return jobs
}

// forgetDeleted is for when the stored ledger has all that was seen.
func (s seenJobs) forgetDeleted(objects *member.Objects) {
	for _, job := range s.deleted {
		objects.Forget(s.query, job)
	}
}

func (s *sending) run() types.UID {
	return types.UID(s.want.Manifest.Annotation(manifest.RunAnnotation))
}

// pastRun returns the observation of a Job that is absent, and true, if it must not be created now.
// The order of its reads matters: a deletion is forgotten only after the ledger has it.
func (s *sending) pastRun() (Observation, bool) {
	if deleted := s.objects.Deleted(s.pass, s.copy.under(s.query)); deleted != nil {
		if outcome := health.JobOutcome(deleted.Content); outcome != "" && runOf(deleted) == s.run() {
			return s.pastJob(outcome), true
		}
		return pending("was deleted there before it finished"), true
	}
	ledger, stored := s.ledgers.Get(s.pass, s.copy.Cluster)
	if !stored {
		return s.awaitingLedger(), true
	}
	if i := findJob(ledger.Spec.Jobs, s.run()); i >= 0 {
		return s.pastJob(ledger.Spec.Jobs[i].Outcome), true
	}
	return Observation{}, false
}

func (s *sending) pastJob(outcome string) Observation {
	observation := Observation{State: Delivered, Outcome: outcome, Lack: health.OfJob(outcome), Notes: []string{"has finished there and been removed, and is not run again"}}
	if outcome == "" {
		observation.Lack, observation.Notes = "the Job's outcome is unknown", []string{
			"was removed there while the hub could not see it; it may have finished, so it is not run again unless you delete it here and apply it anew",
		}
	}
	if s.want.IsExempt() {
		observation.Lack = ""
	}
	observation.Healthy = observation.Lack == ""
	return observation
}

// isEarlierRun reports whether a copy was made for a Job that has since been deleted from the workspace
// and made anew.
func (s *sending) isEarlierRun(live *member.Object) bool {
	return isJob(s.copy.Object.GroupKind) && s.want.Manifest != nil && runOf(live) != "" && runOf(live) != s.run()
}

// replaceEarlierRun deletes such a copy if it has finished, or would have been deleted had the hub looked in
// between. No update can turn it into the new run. Its going brings the next run of the sender.
func (s *sending) replaceEarlierRun(live *member.Object) (Observation, error) {
	if observation, err := s.withheld("does not replace the earlier Job of that name", live); observation.State != "" || err != nil {
		return observation, err
	}
	if health.JobOutcome(live.Content) == "" && s.verdict(s.pass, s.copy, live).fate != Delete {
		s.history.occupied = true
		s.objects.Need(s.pass, s.placesQuery(), s.copy)
		return Observation{State: Conflict, Message: "is there from an earlier Job of that name, which the deletionPolicy leaves until it has finished; delete it there to have this one run now"}, nil
	}
	if err := s.pass.Confirm(s.copy.Cluster.Workspace); err != nil {
		return Observation{}, err
	}
	return pending("replaces an earlier Job of that name"), s.client().delete(live)
}

// unlessStillThere returns the observation of a past run, unless the Job is there without its labels.
func (s *sending) unlessStillThere(past Observation) (Observation, error) {
	live, err := s.client().get(s.copy.Object.Name)
	switch {
	case err == nil && s.isOurs(live) && runOf(live) == s.run():
		return s.present(live)
	case err != nil && !apierrors.IsNotFound(err):
		return Observation{}, err
	}
	return past, nil
}
