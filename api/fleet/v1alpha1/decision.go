package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DecisionResource is where Decisions are served.
var DecisionResource = SchemeGroupVersion.WithResource("decisions")

// Decision holds one choice of the scheduler that could not be worked out again. Only the hub writes it,
// and always before it acts on it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="About",type=string,JSONPath=`.spec.about`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Decision struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the choice.
	// +required
	Spec DecisionSpec `json:"spec"`
}

// DecisionSpec holds one of four kinds of choice.
type DecisionSpec struct {
	// about says in words what was decided.
	// +required
	About string `json:"about"`
	// clusters are those of a placement.
	// +optional
	Clusters *ClusterDecision `json:"clusters,omitempty"`
	// replicas are the shares of one workload.
	// +optional
	Replicas *ReplicaDecision `json:"replicas,omitempty"`
	// job is the cluster of a Job that runs once.
	// +optional
	Job *JobDecision `json:"job,omitempty"`
	// hooks tells which clusters have run the install hooks of a Helm release.
	// +optional
	Hooks *HookDecision `json:"hooks,omitempty"`
}

// ClusterDecision is the choice of a placement's clusters.
type ClusterDecision struct {
	// basis is what the spread was made for. The clusters are spread afresh when it changes.
	// +optional
	Basis string `json:"basis,omitempty"`
	// chosen are the clusters in use.
	// +optional
	// +listType=atomic
	Chosen []string `json:"chosen,omitempty"`
	// retiring are those that keep their copies until their replacements are ready.
	// +optional
	// +listType=atomic
	Retiring []string `json:"retiring,omitempty"`
	// failed are those that failover has given up on, until they return.
	// +optional
	// +listType=atomic
	Failed []string `json:"failed,omitempty"`
	// standstill is set while failover waits because most members have vanished together.
	// +optional
	Standstill bool `json:"standstill,omitempty"`
	// resumed is when the last standstill ended. No failover's clock starts before it.
	// +optional
	Resumed *metav1.Time `json:"resumed,omitempty"`
}

// ReplicaDecision is the division of one workload.
type ReplicaDecision struct {
	// basis is a hash of the clusters and weights. Replicas are divided afresh when it changes.
	// +required
	Basis string `json:"basis"`
	// skipped are the clusters that could take no replicas when they were last divided afresh. They are
	// divided afresh again once one of those can.
	// +optional
	// +listType=atomic
	Skipped []string `json:"skipped,omitempty"`
	// shares are the replicas of each cluster that has any.
	// +optional
	Shares map[string]int32 `json:"shares,omitempty"`
	// retiring are the replicas that a failed or drained cluster keeps until their replacements are ready.
	// +optional
	Retiring map[string]int32 `json:"retiring,omitempty"`
	// ceilings limit the clusters that have lately failed to schedule replicas.
	// +optional
	Ceilings map[string]Ceiling `json:"ceilings,omitempty"`
}

// Ceiling is the most replicas that a cluster was able to schedule.
type Ceiling struct {
	// replicas is that number.
	// +required
	Replicas int32 `json:"replicas"`
	// until is when the cluster may be given more again.
	// +required
	Until metav1.Time `json:"until"`
}

// JobDecision is the one cluster of a Job.
type JobDecision struct {
	// namespace of the Job.
	// +required
	Namespace string `json:"namespace"`
	// name of the Job.
	// +required
	Name string `json:"name"`
	// cluster runs it.
	// +required
	Cluster string `json:"cluster"`
}

// HookDecision lists the clusters that have run a release's install hooks.
type HookDecision struct {
	HelmRelease `json:",inline"`

	// installed is when the release was first installed. A release that is installed anew starts afresh.
	// +required
	Installed string `json:"installed"`
	// done are the clusters that have run them.
	// +optional
	// +listType=atomic
	Done []string `json:"done,omitempty"`
}

// DecisionList is a list of Decisions.
//
// +kubebuilder:object:root=true
type DecisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Decision `json:"items"`
}
