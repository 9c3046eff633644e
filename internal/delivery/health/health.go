// Package health judges a copy by the status that its member gave it. Nothing here does I/O.
package health

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// The ways in which a Job ends.
const (
	JobComplete = "Complete"
	JobFailed   = "Failed"
)

// Lack returns what an object lacks to be healthy, or "" if nothing. A kind that only holds data is
// healthy as soon as it exists.
func Lack(kind schema.GroupKind, content map[string]any) string {
	o := object(content)
	switch kind.String() {
	case "Deployment.apps":
		return o.workload(o.number("spec", "replicas"), "updatedReplicas", "availableReplicas", "replicas")
	case "ReplicaSet.apps", "ReplicationController":
		return o.workload(o.number("spec", "replicas"), "replicas", "availableReplicas", "replicas")
	case "StatefulSet.apps":
		return o.workload(o.number("spec", "replicas"), o.updatedCounter("updatedReplicas", "replicas"), "readyReplicas", "replicas")
	case "DaemonSet.apps":
		updated := o.updatedCounter("updatedNumberScheduled", "currentNumberScheduled")
		return o.workload(o.number("status", "desiredNumberScheduled"), updated, "numberAvailable", "currentNumberScheduled")
	case "Job.batch":
		return OfJob(JobOutcome(content))
	case "Pod":
		return unless(o.text("status", "phase") == "Succeeded" || o.holds("Ready"), "the pod is not ready")
	case "PersistentVolumeClaim":
		return unless(o.text("status", "phase") == "Bound", "the claim is not bound")
	case "Service":
		return unless(o.text("spec", "type") != "LoadBalancer" || o.hasAddress(), "the load balancer has no address")
	case "Ingress.networking.k8s.io":
		return unless(o.hasAddress(), "the ingress has no address")
	}
	return unless(o.condition("Ready") == "" || o.holds("Ready"), "its Ready condition is not true")
}

// JobOutcome returns JobComplete or JobFailed, or "" for a Job that has not finished.
func JobOutcome(job map[string]any) string {
	for _, outcome := range []string{JobComplete, JobFailed} {
		if object(job).holds(outcome) {
			return outcome
		}
	}
	return ""
}

// OfJob is Lack for a Job with this outcome.
func OfJob(outcome string) string {
	if outcome == JobFailed {
		return "the Job has failed"
	}
	return unless(outcome == JobComplete, "the Job has not finished")
}

type object map[string]any

// workload compares the named counters of a workload's status with the number of pods that it should have.
func (o object) workload(desired int64, updated, available, total string) string {
	switch {
	case o.number("status", "observedGeneration") < o.number("metadata", "generation"):
		return "no controller has seen this version yet"
	case o.number("status", updated) < desired:
		return fmt.Sprintf("%d of %d pods are up to date", o.number("status", updated), desired)
	case o.number("status", available) < desired:
		return fmt.Sprintf("%d of %d pods are available", o.number("status", available), desired)
	}
	return unless(o.number("status", total) <= desired, "old pods have yet to stop")
}

// updatedCounter chooses the counter to wait for: a strategy may leave old pods on purpose.
func (o object) updatedCounter(updated, all string) string {
	if o.text("spec", "updateStrategy", "type") == "OnDelete" || o.number("spec", "updateStrategy", "rollingUpdate", "partition") > 0 {
		return all
	}
	return updated
}

func (o object) hasAddress() bool {
	addresses, _, _ := unstructured.NestedSlice(o, "status", "loadBalancer", "ingress")
	return len(addresses) > 0
}

func (o object) holds(conditionType string) bool {
	return o.condition(conditionType) == string(metav1.ConditionTrue)
}

func (o object) condition(conditionType string) string {
	status, _ := o["status"].(map[string]any)
	for _, condition := range manifest.Items(status, "conditions") {
		if condition["type"] == conditionType {
			return object(condition).text("status")
		}
	}
	return ""
}

func (o object) number(path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(o, path...)
	return value
}

func (o object) text(path ...string) string {
	value, _, _ := unstructured.NestedString(o, path...)
	return value
}

func unless(healthy bool, lack string) string {
	if healthy {
		return ""
	}
	return lack
}
