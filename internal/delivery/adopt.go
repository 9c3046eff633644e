package delivery

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// whyNotAdopted returns why an object that this workspace did not make is left alone, or "" if it is to be adopted.
func (s *sending) whyNotAdopted(occupant *member.Object) string {
	maker, stamped := stamp.Read(s.copy.Object.GroupKind, occupant)
	adopts := s.order.ConflictPolicy == fleetv1.ConflictPolicyAdopt || s.order.AdoptsFederated && occupant.Labels[stamp.FederatedLabel] != ""
	owner := metav1.GetControllerOfNoCopy(occupant)
	switch {
	case stamped && s.recovery.isInherited(s.pass, s.copy.Cluster, maker):
	case stamped && (!adopts || occupant.Labels[stamp.WorkspaceLabel] != ""):
		// One that has been orphaned is nobody's.
		return "exists there and was made by another workspace or hub, so it is left alone"
	case owner != nil && adopts:
		return fmt.Sprintf("exists there and is controlled by %s %s, so it is not adopted", strings.ToLower(owner.Kind), owner.Name)
	case !adopts:
		return "exists there and was not made by Atoll, so it is left alone; set conflictPolicy: Adopt to take it over, or delete it there"
	}
	return ""
}

// adopt makes someone else's object the copy. Their fields become the hub's first, so that the one apply
// removes what is no longer wanted, and a run that ends between the two starts over.
func (s *sending) adopt(live *member.Object) (Observation, error) {
	if observation, err := s.withheld("is not adopted", live); observation.State != "" || err != nil {
		return observation, err
	}
	c, err := s.examine(live)
	if err != nil {
		return Observation{}, err
	}
	// An object that cannot be made to match stays wholly its manager's.
	if _, err := c.rehearse(); err != nil && !c.mayCure(err) {
		return Observation{}, err
	}
	entries, err := c.comparison.TakeOver(c.comparison.Inheritance())
	if err != nil {
		return Observation{}, err
	}
	metadata := map[string]any{"managedFields": entries}
	if predecessor := c.comparison.Predecessor(); predecessor != "" {
		metadata["annotations"] = map[string]any{fleetv1.AdoptedAnnotation: predecessor}
	}
	if err := c.advance(s.client().patchMetadata(live, metadata)); err != nil {
		return Observation{}, err
	}
	adopted, err := c.write()
	if err != nil {
		return Observation{}, err
	}
	s.history.occupied = false
	return s.sent(adopted, c.autoscaled)
}

// adoptionNotes warns of the tool that can still delete an adopted copy.
func adoptionNotes(live *member.Object) []string {
	predecessor := clip(live.Annotations[fleetv1.AdoptedAnnotation])
	if predecessor == "" {
		return nil
	}
	danger := "deleting or syncing the application would still delete or change it; delete the application without cascading"
	if strings.HasPrefix(predecessor, "Helm") {
		danger = `"helm uninstall" on that cluster would still delete it; delete the release's Secrets there`
	}
	return []string{fmt.Sprintf("was adopted from %s: %s, and then the copy's annotation %s", predecessor, danger, fleetv1.AdoptedAnnotation)}
}
