package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// PlacementResource is where Placements are served.
var PlacementResource = SchemeGroupVersion.WithResource("placements")

const (
	// PruneAnnotation with the value "true" on a namespace or a claim lets the hub delete its copies once
	// nothing wants them. Without it they are left, since they hold data that the hub never sent.
	PruneAnnotation = "fleet.atoll.dev/prune"
	// RunOnceAnnotation with the value "true" on a Job sends it to exactly one of the selected clusters.
	RunOnceAnnotation = "fleet.atoll.dev/run-once"
	// ImportedAnnotation on a CustomResourceDefinition names the cluster that it was imported from.
	// Such a definition is never delivered.
	ImportedAnnotation = "fleet.atoll.dev/imported-from"
	// RebalanceAnnotation on a placement divides its replicas afresh whenever its value changes.
	RebalanceAnnotation = "fleet.atoll.dev/rebalance"
	// PlacementFinalizer keeps a deleted Placement until every ledger has its last deletionPolicy.
	// It never waits for a member.
	PlacementFinalizer = "fleet.atoll.dev/deletion-policy"
)

// Conditions of a Placement.
const (
	// PlacementDelivered is true while every copy matches the workspace's object.
	PlacementDelivered = "Delivered"
	// PlacementReady is true while every copy is delivered, and healthy too.
	PlacementReady = "Ready"
)

// Reasons of a Placement's conditions. An unreachable member gives ReasonUnreachable.
const (
	// ReasonDelivered means that every copy matches.
	ReasonDelivered = "Delivered"
	// ReasonHealthy means that every copy matches and is healthy.
	ReasonHealthy = "Healthy"
	// ReasonUnhealthy means that every copy matches, and some are not healthy, or not yet.
	ReasonUnhealthy = "Unhealthy"
	// ReasonProgressing means that copies are on their way, and nothing is known to stop them.
	ReasonProgressing = "Progressing"
	// ReasonInvalidSelector means that a label selector cannot be used.
	ReasonInvalidSelector = "InvalidSelector"
	// ReasonUnknownKind means that an entry of resources names no kind that can be placed.
	ReasonUnknownKind = "UnknownKind"
	// ReasonUnknownCluster means that clusters.names holds a name that is not joined.
	ReasonUnknownCluster = "UnknownCluster"
	// ReasonNoClusters means that no cluster is selected.
	ReasonNoClusters = "NoClusters"
	// ReasonNothingSelected means that no object is selected.
	ReasonNothingSelected = "NothingSelected"
	// ReasonConflict means that a member has an object of the same name that this workspace did not make.
	ReasonConflict = "Conflict"
	// ReasonRefused means that a member does not accept a copy.
	ReasonRefused = "Refused"
	// ReasonOverrideFailed means that an override does not apply to an object.
	ReasonOverrideFailed = "OverrideFailed"
	// ReasonUnschedulable means that there are too few clusters, or no room for some replicas.
	ReasonUnschedulable = "Unschedulable"
	// ReasonInvalidRelease means that the record of a Helm release cannot be read.
	ReasonInvalidRelease = "InvalidRelease"
	// ReasonSuspended means that a copy differs, and the placement is suspended or its cluster paused.
	ReasonSuspended = "Suspended"
	// ReasonHeld means that a copy differs, and is held on its member.
	ReasonHeld = "Held"
	// ReasonDrifted means that a copy was changed on its member, and driftPolicy is Report.
	ReasonDrifted = "Drifted"
)

// Placement sends objects of its namespace to members, and keeps the copies there as the objects are here.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=atoll
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Delivered",type=string,JSONPath=`.status.conditions[?(@.type=="Delivered")].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=`.status.selectedClusters`
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.status.selectedObjects`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Placement struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which objects go to which members.
	// +required
	// +kubebuilder:validation:XValidation:rule="!has(self.resources) || self.resources.all(r, !has(r.__namespace__))",message="a Placement selects only in its own namespace; use a ClusterPlacement to name another",fieldPath=".resources"
	// +kubebuilder:validation:XValidation:rule="!has(self.overrides) || self.overrides.all(o, !has(o.target) || !has(o.target.__namespace__))",message="a Placement selects only in its own namespace, so a target names none",fieldPath=".overrides"
	Spec PlacementSpec `json:"spec"`
	// status is a summary of what the hub has observed. "atoll status" shows all of it.
	// +optional
	// +kubebuilder:default={}
	Status PlacementStatus `json:"status,omitzero"`
}

// PlacementSpec says which objects go to which members.
type PlacementSpec struct {
	// clusters selects members. {} is every cluster.
	// +required
	Clusters ClusterSelector `json:"clusters"`
	// resources selects the objects that match any entry, and the ConfigMaps, Secrets, accounts and claims
	// that their pods name. A Placement that omits it selects everything in its namespace.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="must not be empty; omit it to select everything in the namespace"
	Resources []ResourceSelector `json:"resources,omitzero"`
	// overrides make the copies on some clusters differ. They apply in order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Overrides []Override `json:"overrides,omitempty"`
	// replicas says whether each cluster runs all replicas of a workload, or a share.
	// +optional
	Replicas *ReplicaPolicy `json:"replicas,omitempty"`
	// failover replaces a cluster that stays unreachable. Omitted, none is ever replaced.
	// +optional
	Failover *Failover `json:"failover,omitempty"`
	// rollout sends each change through stages of clusters. Omitted, it goes everywhere at once.
	// +optional
	Rollout *RolloutStrategy `json:"rollout,omitempty"`
	// conflictPolicy says what happens where a member has an object of the same name that this workspace
	// did not make. Omitted, it is Refuse.
	// +optional
	// +kubebuilder:default=Refuse
	ConflictPolicy ConflictPolicy `json:"conflictPolicy,omitempty"`
	// driftPolicy says what happens to a copy that is changed on its member. Omitted, it is Correct.
	// +optional
	// +kubebuilder:default=Correct
	DriftPolicy DriftPolicy `json:"driftPolicy,omitempty"`
	// suspend stops all writes to the copies: none is made, updated or removed.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// deletionPolicy says what happens to a copy once it is no longer wanted, for whatever reason.
	// +optional
	// +kubebuilder:default=Delete
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// DeletionPolicy says what happens to a copy that is no longer wanted.
//
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

const (
	// DeletionPolicyDelete removes the copy.
	DeletionPolicyDelete DeletionPolicy = "Delete"
	// DeletionPolicyOrphan leaves the copy running, and stops keeping it current.
	DeletionPolicyOrphan DeletionPolicy = "Orphan"
)

// ConflictPolicy says what happens to a member's own object that has the name of a copy.
//
// +kubebuilder:validation:Enum=Refuse;Adopt
type ConflictPolicy string

const (
	// ConflictPolicyRefuse leaves the object alone, and reports it.
	ConflictPolicyRefuse ConflictPolicy = "Refuse"
	// ConflictPolicyAdopt makes the object the copy, in place.
	ConflictPolicyAdopt ConflictPolicy = "Adopt"
)

// DriftPolicy says what happens to a copy that is changed on its member.
//
// +kubebuilder:validation:Enum=Correct;Report
type DriftPolicy string

const (
	// DriftPolicyCorrect puts the workspace's content back.
	DriftPolicyCorrect DriftPolicy = "Correct"
	// DriftPolicyReport leaves the change, and reports it.
	DriftPolicyReport DriftPolicy = "Report"
)

// ClusterTerms matches the clusters for which all given terms hold. {} is every cluster.
type ClusterTerms struct {
	// names are names of Clusters.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="must not be empty; omit it to select clusters of any name"
	Names []string `json:"names,omitzero"`
	// labelSelector selects Clusters by their labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// Matches reports whether the terms hold for a cluster. A label selector that is invalid matches none.
func (t ClusterTerms) Matches(name string, set map[string]string) bool {
	if len(t.Names) > 0 && !slices.Contains(t.Names, name) {
		return false
	}
	if t.LabelSelector == nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
	return err == nil && selector.Matches(labels.Set(set))
}

// Terms returns the part of the selector that clusters are matched by.
func (s ClusterSelector) Terms() ClusterTerms {
	return ClusterTerms{Names: s.Names, LabelSelector: s.LabelSelector}
}

// ClusterSelector selects the clusters for which all given terms hold, or some of them.
type ClusterSelector struct {
	// names are names of Clusters.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="must not be empty; omit it to select clusters of any name"
	Names []string `json:"names,omitzero"`
	// labelSelector selects Clusters by their labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
	// count picks this many of the clusters that match, and stays with them.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Count *int32 `json:"count,omitempty"`
	// spreadBy is the key of a cluster label. The count is picked evenly from its values. Without a
	// count, one cluster is picked for each value.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	SpreadBy string `json:"spreadBy,omitempty"`
	// tolerations name the taints that do not keep this placement from a cluster.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Tolerations []Toleration `json:"tolerations,omitempty"`
}

// ResourceSelector selects objects of one kind: one by name, some by label, or all.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.name) && has(self.labelSelector))",message="give name or labelSelector, not both"
type ResourceSelector struct {
	// apiGroup is the kind's API group, "" for the core group. Omitted, it is resolved from the kind.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	APIGroup *string `json:"apiGroup,omitempty"`
	// kind is the objects' kind, such as Deployment.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// namespace limits the entry to one namespace. Only a ClusterPlacement may give it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
	// name selects one object.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
	// labelSelector selects objects by their labels.
	// +optional
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// PlacementStatus is a summary of what the hub has observed. Its size does not grow with the number of copies.
type PlacementStatus struct {
	// observedGeneration is the generation that this status is about; -1 until the hub has looked.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// conditions are Delivered (every copy matches) and Ready (every copy is healthy too).
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// selectedClusters is the number of clusters that are selected.
	// +optional
	SelectedClusters int32 `json:"selectedClusters"`
	// selectedObjects is the number of objects that go to each of them.
	// +optional
	SelectedObjects int32 `json:"selectedObjects"`
	// clusters counts the copies on each cluster: at most 50, those in trouble first.
	// +optional
	// +listType=atomic
	Clusters []PlacementCluster `json:"clusters,omitempty"`
	// problems are the first 20 things that keep Delivered from being true.
	// +optional
	// +listType=atomic
	Problems []string `json:"problems,omitempty"`
	// notes are the first 20 things that are worth knowing and stop nothing, such as an object that
	// is never delivered, or a field that someone added to a copy.
	// +optional
	// +listType=atomic
	Notes []string `json:"notes,omitempty"`
	// rollout is the state of the rollout, if the spec has one.
	// +optional
	Rollout *RolloutSummary `json:"rollout,omitempty"`
}

// PlacementCluster counts a Placement's copies on one cluster.
type PlacementCluster struct {
	// name of the Cluster.
	// +required
	Name string `json:"name"`
	// delivered is the number of copies that are seen to match.
	// +required
	Delivered int32 `json:"delivered"`
	// ready is the number of those that are healthy.
	// +required
	Ready int32 `json:"ready"`
}

// PlacementList is a list of Placements.
//
// +kubebuilder:object:root=true
type PlacementList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Placement `json:"items"`
}
