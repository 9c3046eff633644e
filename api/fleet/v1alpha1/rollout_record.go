package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Where the records of rollouts are served.
var (
	PlacementRolloutResource  = SchemeGroupVersion.WithResource("placementrollouts")
	PlacementRevisionResource = SchemeGroupVersion.WithResource("placementrevisions")
)

// RolloutLabel on a PlacementRevision holds the name of the PlacementRollout that owns it.
const RolloutLabel = "fleet.atoll.dev/rollout"

// PlacementRevision is an immutable snapshot of what a placement selected, with its overrides. Its name is
// the placement's and a hash of that content, which the hub keeps where no API serves it.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.spec.objects`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PlacementRevision struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the content.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a revision cannot be changed"
	Spec PlacementRevisionSpec `json:"spec"`
}

// PlacementRevisionSpec names the content of a revision.
type PlacementRevisionSpec struct {
	// digest is the hash of the whole content.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Digest string `json:"digest"`
	// objects is the number of objects in it.
	// +optional
	Objects int32 `json:"objects,omitempty"`
}

// PlacementRevisionList is a list of PlacementRevisions.
//
// +kubebuilder:object:root=true
type PlacementRevisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PlacementRevision `json:"items"`
}

// PlacementRollout is the hub's record of one placement's rollout, and is named by that placement's UID.
// Only the hub writes it, and always before it acts on it. A ClusterPlacement's is in kube-system.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Placement",type=string,JSONPath=`.spec.placement`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.target`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PlacementRollout struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the record.
	// +required
	Spec RolloutRecord `json:"spec"`
}

// PlacementRolloutList is a list of PlacementRollouts.
//
// +kubebuilder:object:root=true
type PlacementRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PlacementRollout `json:"items"`
}

// RolloutRecord is all that a restarted hub needs to carry on.
type RolloutRecord struct {
	// placement is the placement's name.
	// +required
	Placement string `json:"placement"`
	// history has the revisions that are kept, by rising number. The last is that of the workspace's objects.
	// +optional
	// +listType=atomic
	History []RevisionEntry `json:"history,omitempty"`
	// collisionCount is how often the name of a new revision was taken. It goes into the next name.
	// +optional
	CollisionCount int32 `json:"collisionCount,omitempty"`
	// target is the revision that the clusters are being brought to.
	// +optional
	Target string `json:"target,omitempty"`
	// good is the revision to fall back on: the last that passed every stage.
	// +optional
	Good string `json:"good,omitempty"`
	// returning is set while clusters go back to the good revision.
	// +optional
	Returning bool `json:"returning,omitempty"`
	// halted is set once the target has missed its deadline, and was not rolled back.
	// +optional
	Halted bool `json:"halted,omitempty"`
	// setback says why the rollout has halted, or its target is not the last revision.
	// +optional
	Setback string `json:"setback,omitempty"`
	// passed gives, for the name of a stage, the last revision with which it ended.
	// +optional
	Passed map[string]string `json:"passed,omitempty"`
	// turn is the stage that the target has come to.
	// +optional
	Turn *StageTurn `json:"turn,omitempty"`
	// clusters gives, for a revision, the clusters that are to run it.
	// +optional
	Clusters map[string][]string `json:"clusters,omitempty"`
	// leaving gives, for a revision, the clusters that were given another and may still run this one.
	// +optional
	Leaving map[string][]string `json:"leaving,omitempty"`
	// replicas are the last counts of the workloads in the revisions, which hold none themselves.
	// +optional
	Replicas map[string]int32 `json:"replicas,omitempty"`
	// approvals are those of the revisions in the history.
	// +optional
	// +listType=atomic
	Approvals []RolloutApproval `json:"approvals,omitempty"`
	// pause is set while the rollout is paused.
	// +optional
	Pause *RolloutPause `json:"pause,omitempty"`
}

// RevisionEntry is one revision in a history.
type RevisionEntry struct {
	// name of the PlacementRevision.
	// +required
	Name string `json:"name"`
	// digest is that of its content.
	// +required
	Digest string `json:"digest"`
	// number rises with each revision that is cut. One whose content comes back gets a new number.
	// +required
	Number int64 `json:"number"`
	// cut is when it got that number.
	// +required
	Cut metav1.Time `json:"cut"`
	// after is the revision that was the latest until then.
	// +optional
	After string `json:"after,omitempty"`
	// completed is set once it has passed every stage, and until it is undone.
	// +optional
	Completed bool `json:"completed,omitempty"`
}

// StageTurn holds the clocks of the stage that has its turn.
type StageTurn struct {
	// stage is its name.
	// +required
	Stage string `json:"stage"`
	// hadClusters is set if it has had any, those that were failed over included. It then does not end without one.
	// +optional
	HadClusters bool `json:"hadClusters,omitempty"`
	// progressed is where the progress deadline counts from. It is unset until the stage starts, and
	// while the rollout is paused.
	// +optional
	Progressed *metav1.MicroTime `json:"progressed,omitempty"`
	// ready is the most clusters that have been ready on the target at once.
	// +optional
	Ready int32 `json:"ready,omitempty"`
	// soaking is since when all of them have been seen to be ready.
	// +optional
	Soaking *metav1.MicroTime `json:"soaking,omitempty"`
}
