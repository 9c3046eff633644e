package report

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// Where a workspace serves rollouts. Each path takes a placement's name, and may take its namespace and
// kind. Without a namespace, the hub looks for it.
const (
	// RolloutStatusPath serves a Rollout.
	RolloutStatusPath = "/atoll/rollout/status"
	// RolloutHistoryPath serves a History.
	RolloutHistoryPath = "/atoll/rollout/history"

	// These take a POST of a RolloutCommand, and answer with a RolloutAnswer.
	RolloutApprovePath = "/atoll/rollout/approve"
	RolloutPausePath   = "/atoll/rollout/pause"
	RolloutResumePath  = "/atoll/rollout/resume"
	RolloutUndoPath    = "/atoll/rollout/undo"
)

// Rollout is how far a placement's rollout has come.
type Rollout struct {
	// Placement is as in "placement shop/shop".
	Placement              string `json:"placement"`
	fleetv1.RolloutSummary `json:",inline"`
	Stages                 []Stage `json:"stages"`
}

// Stage is how far one stage has come.
type Stage struct {
	Name string `json:"name"`
	// State is a word or two, such as "soaking".
	State string `json:"state"`
	// Until is when the soak ends, or else the progress deadline.
	Until    *metav1.Time             `json:"until,omitempty"`
	Approval *fleetv1.RolloutApproval `json:"approval,omitempty"`
	Clusters []StageCluster           `json:"clusters"`
}

// StageCluster is one cluster of a stage.
type StageCluster struct {
	Name string `json:"name"`
	// Revision is the one that it is to run, if it has any yet.
	Revision string `json:"revision,omitempty"`
	// Ready is about that revision, and Lack says why it is not.
	Ready bool   `json:"ready"`
	Lack  string `json:"lack,omitempty"`
}

// History is the revisions that are kept of a placement, the oldest first.
type History struct {
	Placement string     `json:"placement"`
	Revisions []Revision `json:"revisions"`
}

// Revision is one of a History.
type Revision struct {
	fleetv1.RevisionEntry `json:",inline"`
	// Clusters are those that are to run it.
	Clusters  []string                  `json:"clusters,omitempty"`
	Approvals []fleetv1.RolloutApproval `json:"approvals,omitempty"`
	// Changes lead to it from the revision that it came after. If that is not kept, all its objects are included.
	Changes []ObjectChange `json:"changes,omitempty"`
}

// ObjectChange is how one object differs between two revisions.
type ObjectChange struct {
	// Object is as in "deployment shop/web", or is "overrides".
	Object string `json:"object"`
	// Action is included, added, changed or removed.
	Action string `json:"action"`
	// Fields are left out for a Secret, for overrides, and for an object that the user may not read.
	Fields []FieldChange `json:"fields,omitempty"`
}

// FieldChange is one field's values as JSON. Each is empty where the field is absent.
type FieldChange struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// RolloutCommand has the arguments of a command. All are optional.
type RolloutCommand struct {
	// Revision is the name or number of the one to approve, or to return to.
	Revision string `json:"revision,omitempty"`
	// Stage is the one to approve.
	Stage string `json:"stage,omitempty"`
	// Reason is that of a pause.
	Reason string `json:"reason,omitempty"`
	// Retry has resume send the latest revision again.
	Retry bool `json:"retry,omitempty"`
}

// RolloutAnswer says what a command did.
type RolloutAnswer struct {
	Placement string `json:"placement"`
	Message   string `json:"message"`
}
