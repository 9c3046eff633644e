package report

// Proposal asks what would change on members.
type Proposal struct {
	// Objects are as they would be stored in the workspace. Placements may be among them.
	Objects []map[string]any `json:"objects,omitempty"`
	// Adopt takes every placement's conflictPolicy to be Adopt.
	Adopt bool `json:"adopt,omitempty"`
	// Correct takes every placement's driftPolicy to be Correct.
	Correct bool `json:"correct,omitempty"`
}

// Diff is what would change on members, were the Proposal applied and every suspension ended.
type Diff struct {
	// Changes are sorted by cluster and object.
	Changes []Change `json:"changes,omitempty"`
	// Findings tell what keeps the list from being complete.
	Findings []Finding `json:"findings,omitempty"`
}

// Action is what would be done to a copy.
type Action string

// Blocked is a copy that differs, and would be left so.
const (
	Create  Action = "create"
	Update  Action = "update"
	Adopt   Action = "adopt"
	Delete  Action = "delete"
	Orphan  Action = "orphan"
	Blocked Action = "blocked"
)

// Change is what would become of one copy. It never holds a Secret's values.
type Change struct {
	Cluster string `json:"cluster"`
	Object  string `json:"object"`
	Action  Action `json:"action"`
	// Message goes on from Object.
	Message string `json:"message,omitempty"`
	// Before and After are the object on the member, where the action has any.
	Before map[string]any `json:"before,omitempty"`
	After  map[string]any `json:"after,omitempty"`
}
