// Package health judges a copy by the status that its member gave it. Nothing here does I/O.
package health

import (
	"fmt"
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// The ways in which a Job ends.
const (
	JobComplete = "Complete"
	JobFailed   = "Failed"
)

// Lack returns what an object lacks to be healthy, or "" if nothing. A kind that only holds data is
// healthy as soon as it exists, and so is a custom resource without a status.
func Lack(kind schema.GroupKind, content map[string]any) string {
	o := object(content)
	switch kind.String() {
	case "Deployment.apps":
		lack := o.workload(o.number("spec", "replicas"), "updatedReplicas", "availableReplicas", "replicas")
		if lack != "" && o.condition("Progressing") == string(metav1.ConditionFalse) {
			lack += ", and the rollout has stopped making progress"
		}
		return lack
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
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return unless(o.holds("Established"), "the definition is not established")
	case "APIService.apiregistration.k8s.io":
		return unless(o.holds("Available"), "the API is not available")
	}
	return o.byKstatus(kind)
}

// byKstatus judges an object by the conventions that Helm, Flux and kpt follow.
func (o object) byKstatus(kind schema.GroupKind) string {
	if o["status"] == nil {
		return ""
	}
	if o.unobserved() {
		return unobserved
	}
	subject := &unstructured.Unstructured{Object: maps.Clone(o)}
	if status, isMap := o["status"].(map[string]any); isMap {
		// kstatus fails on one that is written as text.
		status = maps.Clone(status)
		delete(status, "observedGeneration")
		subject.Object["status"] = status
	}
	subject.SetGroupVersionKind(kind.WithVersion("v1"))
	result, err := kstatus.Compute(subject)
	switch {
	case err != nil:
		return "its status does not follow the conventions; add a HealthRule for its kind"
	case result.Status == kstatus.CurrentStatus:
		return ""
	case result.Status == kstatus.FailedStatus:
		return because("it has failed", result.Message)
	case o.holds(string(kstatus.ConditionReconciling)):
		return because("it is being reconciled", result.Message)
	}
	return because("its Ready condition is not true", result.Message)
}

const unobserved = "no controller has seen this version yet"

// unobserved reports whether the status says that it is about another generation.
func (o object) unobserved() bool {
	status, _ := o["status"].(map[string]any)
	observed, told := ObservedGeneration(status)
	return told && observed != o.number("metadata", "generation")
}

// ObservedGeneration returns that of a status or a condition, and whether it has one. Some controllers write it as text.
func ObservedGeneration(part map[string]any) (int64, bool) {
	if text, isText := part["observedGeneration"].(string); isText {
		observed, err := strconv.ParseInt(text, 10, 64)
		return observed, err == nil
	}
	observed, told := part["observedGeneration"].(int64)
	return observed, told
}

func because(lack, message string) string {
	if message == "" {
		return lack
	}
	return lack + ": " + message
}

// Pods returns how many pods a workload should have, and how many are up to date and ready.
func Pods(kind schema.GroupKind, content map[string]any) (desired, updated, ready int32) {
	count := func(path ...string) int32 { return int32(object(content).number(path...)) }
	switch kind.String() {
	case "DaemonSet.apps":
		return count("status", "desiredNumberScheduled"), count("status", "updatedNumberScheduled"), count("status", "numberReady")
	case "ReplicaSet.apps", "ReplicationController":
		return count("spec", "replicas"), count("status", "replicas"), count("status", "readyReplicas")
	}
	return count("spec", "replicas"), count("status", "updatedReplicas"), count("status", "readyReplicas")
}

// Condition returns the status of an object's condition, or "" if it has none of that type.
func Condition(content map[string]any, conditionType string) metav1.ConditionStatus {
	return metav1.ConditionStatus(object(content).condition(conditionType))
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
		return unobserved
	case o.number("status", updated) < desired-o.number("spec", "updateStrategy", "rollingUpdate", "partition"):
		return fmt.Sprintf("%d of %d pods are up to date", o.number("status", updated), desired)
	case o.number("status", available) < desired:
		return fmt.Sprintf("%d of %d pods are available", o.number("status", available), desired)
	}
	return unless(o.number("status", total) <= desired, "old pods have yet to stop")
}

// updatedCounter chooses the counter to wait for: a strategy may leave old pods on purpose.
func (o object) updatedCounter(updated, all string) string {
	if o.text("spec", "updateStrategy", "type") == "OnDelete" {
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
