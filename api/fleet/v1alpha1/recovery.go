package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The annotations of a Cluster whose member may hold more than the hub remembers.
const (
	// PausedAnnotation says why the hub has paused the Cluster. "atoll cluster resume" removes it.
	PausedAnnotation = "fleet.atoll.dev/paused-because"
	// PausedBeforeAnnotation is "true" if it was paused already. "atoll cluster resume --restored" leaves it so.
	PausedBeforeAnnotation = "fleet.atoll.dev/paused-before"
	// LostAnnotation lists the terms of the hub's past that the store has lost, and for whose copies it has paused once.
	LostAnnotation = "fleet.atoll.dev/lost-terms"
	// PredecessorAnnotation names, as HUB/WORKSPACE by their IDs, the workspace that this one was imported from. Its
	// copies are adopted.
	PredecessorAnnotation = "fleet.atoll.dev/predecessor"
)

// IsPausedByHub reports whether the Cluster waits for somebody to see what resuming it would change.
func (c *Cluster) IsPausedByHub() bool { return c.Spec.Paused && c.Annotations[PausedAnnotation] != "" }

// PauseForReview pauses the Cluster on the hub's behalf.
func (c *Cluster) PauseForReview(why string) {
	if !c.Spec.Paused {
		delete(c.Annotations, PausedBeforeAnnotation)
	} else if !c.IsPausedByHub() {
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, PausedBeforeAnnotation, "true")
	}
	c.Spec.Paused = true
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, PausedAnnotation, why)
}
