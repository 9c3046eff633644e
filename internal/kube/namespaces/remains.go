package namespaces

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/store"
)

// remains is what keeps a terminating namespace from going.
type remains struct {
	objects, finalizers map[string]int
	// undiscovered are the group versions of other servers that cannot be asked, each with the reason.
	undiscovered []string
	// deleting is set if this run asked for deletions.
	deleting bool
	failure  error
}

func newRemains() remains { return remains{objects: map[string]int{}, finalizers: map[string]int{}} }

func (r *remains) add(resource store.Resource, object metav1.Object) {
	r.objects[resource.Name+"."+resource.Group]++
	for _, finalizer := range object.GetFinalizers() {
		r.finalizers[finalizer]++
	}
}

// report sets the conditions that Kubernetes' own namespace controller would.
func (r *remains) report(status *corev1.NamespaceStatus) {
	var failure string
	if r.failure != nil {
		failure = "Failed to delete all resource types: " + r.failure.Error()
	}
	var undiscovered string
	if len(r.undiscovered) > 0 {
		undiscovered = "Discovery failed for some groups: " + strings.Join(r.undiscovered, "; ")
	}
	setCondition(status, corev1.NamespaceDeletionDiscoveryFailure, "DiscoveryFailed", "ResourcesDiscovered", undiscovered)
	setCondition(status, corev1.NamespaceDeletionContentFailure, "ContentDeletionFailed", "ContentDeleted", failure)
	setCondition(status, corev1.NamespaceContentRemaining, "SomeResourcesRemain", "ContentRemoved",
		describe("Some resources are remaining: ", "%s has %d resource instances", r.objects))
	setCondition(status, corev1.NamespaceFinalizersRemaining, "SomeFinalizersRemain", "ContentHasNoFinalizers",
		describe("Some content in the namespace has finalizers remaining: ", "%s in %d resource instances", r.finalizers))
}

func describe(lead, format string, counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf(format, name, counts[name]))
	}
	return lead + strings.Join(parts, ", ")
}

// setCondition makes a condition true if there is a problem to tell of.
func setCondition(status *corev1.NamespaceStatus, kind corev1.NamespaceConditionType, badReason, goodReason, problem string) {
	condition := corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: goodReason, LastTransitionTime: metav1.Now()}
	if problem != "" {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionTrue, badReason, problem
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.NamespaceCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}
