package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// ApproveVerb is the RBAC verb on a placement that lets a user approve its stages.
	ApproveVerb = "approve"
	// LastStage is the name of the stage that holds the clusters which no other stage matches.
	LastStage = "(rest)"
)

// Reasons that a rollout gives to a placement's conditions.
const (
	// ReasonRollingOut means that some clusters wait for their turn.
	ReasonRollingOut = "RollingOut"
	// ReasonAwaitingApproval means that a stage waits for "atoll rollout approve".
	ReasonAwaitingApproval = "AwaitingApproval"
	// ReasonRolloutPaused means that the rollout waits for "atoll rollout resume".
	ReasonRolloutPaused = "RolloutPaused"
	// ReasonRolloutHalted means that the rollout has stopped at its progress deadline.
	ReasonRolloutHalted = "RolloutHalted"
	// ReasonRolledBack means that the fleet was returned to an earlier revision than the workspace's objects.
	ReasonRolledBack = "RolledBack"
)

// RolloutStrategy says how a change goes from cluster to cluster.
type RolloutStrategy struct {
	// stages go in order. A cluster belongs to the first that matches it, and those in none go last.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=50
	Stages []RolloutStage `json:"stages,omitzero"`
	// settle is how long nothing must be edited before a revision is cut.
	// +optional
	// +kubebuilder:default="5s"
	Settle Duration `json:"settle,omitempty"`
	// progressDeadline is how long a stage may go without another cluster becoming ready. Soaking, a pause
	// and the wait for an approval do not count.
	// +optional
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be more than zero"
	ProgressDeadline Duration `json:"progressDeadline,omitempty"`
	// onFailure says what happens at the deadline.
	// +optional
	// +kubebuilder:default=Halt
	OnFailure FailurePolicy `json:"onFailure,omitempty"`
	// revisionHistoryLimit is how many revisions are kept besides those in use.
	// +optional
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
}

// FailurePolicy says what happens to a rollout that passes its progress deadline.
//
// +kubebuilder:validation:Enum=Halt;Rollback
type FailurePolicy string

const (
	// FailurePolicyHalt leaves every cluster on the revision that it has.
	FailurePolicyHalt FailurePolicy = "Halt"
	// FailurePolicyRollback returns the clusters to the last revision that reached them all.
	FailurePolicyRollback FailurePolicy = "Rollback"
)

// RolloutStage is some clusters that get a revision together.
type RolloutStage struct {
	// name of the stage.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	Name string `json:"name"`
	// clusters are matched among the placement's. Omitted, that is all which no earlier stage has.
	// +optional
	Clusters *ClusterTerms `json:"clusters,omitempty"`
	// maxUnavailable bounds the stage's clusters that are in flight or unreachable: a number, or a
	// percentage, which is rounded down but never to zero. Omitted, the stage goes all at once.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=10
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 : self.matches('^([1-9][0-9]?|100)%$')",message="must be a number from 1, or a percentage from 1% to 100%"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// soak is how long all its clusters must stay ready before the stage ends. Omitted, it is 0.
	// +optional
	Soak Duration `json:"soak,omitempty"`
	// approval holds the stage, before it starts, until someone approves the revision for it.
	// +optional
	// +kubebuilder:default=false
	Approval bool `json:"approval"`
}

// RolloutPhase is what a rollout is doing.
type RolloutPhase string

// The phases of a rollout.
const (
	// RolloutSettling waits for edits to end.
	RolloutSettling RolloutPhase = "Settling"
	// RolloutProgressing is updating a stage's clusters.
	RolloutProgressing RolloutPhase = "Progressing"
	// RolloutSoaking watches a stage whose clusters are all ready.
	RolloutSoaking RolloutPhase = "Soaking"
	// RolloutAwaitingApproval waits before a stage.
	RolloutAwaitingApproval RolloutPhase = "AwaitingApproval"
	// RolloutPaused updates no further cluster.
	RolloutPaused RolloutPhase = "Paused"
	// RolloutHalted has stopped at its deadline.
	RolloutHalted RolloutPhase = "Halted"
	// RolloutRollingBack is returning clusters to an earlier revision.
	RolloutRollingBack RolloutPhase = "RollingBack"
	// RolloutRolledBack has every cluster on an earlier revision than the workspace's objects.
	RolloutRolledBack RolloutPhase = "RolledBack"
	// RolloutComplete has every cluster on the revision of the workspace's objects.
	RolloutComplete RolloutPhase = "Complete"
)

// RolloutSummary is the state of a placement's rollout.
type RolloutSummary struct {
	// phase is Settling, Progressing, Soaking, AwaitingApproval, Paused, Halted, RollingBack, RolledBack or Complete.
	// +required
	Phase RolloutPhase `json:"phase"`
	// message says the same in words, with the cause.
	// +required
	Message string `json:"message"`
	// revision is the one that the clusters are being brought to.
	// +optional
	Revision string `json:"revision,omitempty"`
	// latestRevision is the one that was last cut from the workspace's objects.
	// +optional
	LatestRevision string `json:"latestRevision,omitempty"`
	// stage is the one that has its turn.
	// +optional
	Stage string `json:"stage,omitempty"`
	// updatedClusters is the number of clusters that have been given the revision.
	// +optional
	UpdatedClusters int32 `json:"updatedClusters"`
	// collisionCount is how often the name of a new revision was taken by other content.
	// +optional
	CollisionCount int32 `json:"collisionCount,omitempty"`
	// approvals are those of the revision.
	// +optional
	// +listType=atomic
	Approvals []RolloutApproval `json:"approvals,omitempty"`
	// pause is set while the rollout is paused.
	// +optional
	Pause *RolloutPause `json:"pause,omitempty"`
}

// RolloutApproval lets one revision enter one stage.
type RolloutApproval struct {
	// stage is the stage's name.
	// +required
	Stage string `json:"stage"`
	// revision is the revision's name.
	// +required
	Revision string `json:"revision"`
	// number is the revision's at that time. Content that comes back gets a new one, and needs approval anew.
	// +required
	Number int64 `json:"number"`
	// by is the user who approved.
	// +required
	By string `json:"by"`
	// at is when.
	// +required
	At metav1.Time `json:"at"`
}

// RolloutPause tells who paused a rollout, and why.
type RolloutPause struct {
	// by is the user.
	// +required
	By string `json:"by"`
	// reason is in the user's words.
	// +optional
	Reason string `json:"reason,omitempty"`
	// at is when.
	// +required
	At metav1.Time `json:"at"`
}
