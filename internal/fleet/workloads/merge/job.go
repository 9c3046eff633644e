package merge

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/delivery/health"
)

type run = seen[batchv1.JobStatus]

// job fails with the first member and completes with the last. The API lets none of that be taken back:
// counters never fall, and the start and the end are written once.
func job(in Input, previous batchv1.JobStatus, members []run) batchv1.JobStatus {
	if health.JobOutcome(in.Object.Object) != "" {
		return previous
	}
	status := batchv1.JobStatus{StartTime: previous.StartTime, Succeeded: previous.Succeeded, Failed: previous.Failed}
	if len(members) == 0 {
		return status
	}
	var succeeded []int32
	for _, m := range members {
		status.Active, status.Failed = max(status.Active, m.status.Active), max(status.Failed, m.status.Failed)
		if m.Live == nil && m.Outcome == health.JobComplete {
			m.status.Succeeded = int32(max(number(in.Object.Object, "spec", "completions"), 1))
		}
		succeeded = append(succeeded, m.status.Succeeded)
	}
	status.Succeeded = max(status.Succeeded, slices.Min(succeeded))

	loser, failed := first(members, func(m run) bool { return m.Outcome == health.JobFailed })
	start, end := span(members, metav1.NewTime(in.Now))
	// Helm takes a Job that has started for one that is under way everywhere.
	if failed || !slices.ContainsFunc(members, func(m run) bool { return m.status.StartTime == nil && m.Outcome == "" }) {
		status.StartTime = cmp.Or(status.StartTime, start)
	}
	switch {
	case failed:
		cause, _ := first(loser.status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailed })
		status.Active, status.Conditions = 0, ending(in, cmp.Or(cause.Reason, health.JobFailed), loser.says(cmp.Or(cause.Message, "the Job has failed")),
			batchv1.JobFailureTarget, batchv1.JobFailed)
	case !slices.ContainsFunc(members, func(m run) bool { return m.Outcome != health.JobComplete }):
		status.Active, status.Conditions = 0, ending(in, batchv1.JobReasonCompletionsReached, "the Job has completed on every cluster",
			batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
		if status.CompletionTime = end; end.Before(status.StartTime) {
			status.CompletionTime = status.StartTime
		}
	}
	return status
}

// span returns the earliest start and the latest completion that members show, or now for want of one.
func span(members []run, now metav1.Time) (start, end *metav1.Time) {
	for _, m := range members {
		if began := m.status.StartTime; began != nil && (start == nil || began.Before(start)) {
			start = began
		}
		if ended := m.status.CompletionTime; ended != nil && (end == nil || end.Before(ended)) {
			end = ended
		}
	}
	return cmp.Or(start, &now), cmp.Or(end, &now)
}

func ending(in Input, reason, message string, kinds ...batchv1.JobConditionType) []batchv1.JobCondition {
	var conditions []batchv1.JobCondition
	for _, kind := range kinds {
		conditions = append(conditions, batchv1.JobCondition{
			Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message,
			LastProbeTime: metav1.NewTime(in.Now), LastTransitionTime: metav1.NewTime(in.Now),
		})
	}
	return conditions
}
