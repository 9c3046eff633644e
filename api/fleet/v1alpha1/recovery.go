package v1alpha1

// The annotations of a Cluster whose member may hold more than the hub remembers.
const (
	// PausedAnnotation says why the hub has paused the Cluster. "atoll cluster resume" removes it.
	PausedAnnotation = "fleet.atoll.dev/paused-because"
	// LostAnnotation lists the terms of the hub's past that the store has lost, and for whose copies it has paused once.
	LostAnnotation = "fleet.atoll.dev/lost-terms"
	// PredecessorAnnotation names, as HUB/WORKSPACE by their IDs, the workspace that this one was imported from. Its
	// copies are adopted.
	PredecessorAnnotation = "fleet.atoll.dev/predecessor"
)
