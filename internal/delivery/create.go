package delivery

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// absent handles a copy that the watch of our labels does not have. Its place may still be taken: by
// someone else's object, or by the copy itself without its labels.
func (s *sending) absent() (Observation, error) {
	if isJob(s.copy.Object.GroupKind) {
		if observation, past := s.pastRun(); past {
			return s.unlessStillThere(observation)
		}
	}
	// This read comes before any request, so that the occupant's going cannot be missed.
	occupant, err := s.objects.Get(s.pass, s.copy.under(s.placesQuery()))
	switch {
	case err != nil && s.expectsOccupant():
		s.objects.Need(s.pass, s.placesQuery(), s.copy)
		return s.unseen(err), nil
	case occupant == nil:
		return s.create()
	case s.isOurs(occupant):
		return s.reread()
	default:
		return s.occupied(occupant)
	}
}

// placesQuery selects the names that are taken beside the copy. It is watched only while that matters.
func (s *sending) placesQuery() member.Query {
	return member.Query{Cluster: s.copy.Cluster, Kind: s.want.Kind, Namespace: s.copy.Object.Namespace, MetadataOnly: true}
}

// expectsOccupant reports whether to look before trying to create. A copy that was wanted before the
// hub started, and is absent, may well have been in conflict then.
func (s *sending) expectsOccupant() bool {
	return s.history.occupied || s.copy.Object.IsNamespace() || s.history.uid == "" && s.want.Since.Before(s.runtime.Since())
}

func (s *sending) create() (Observation, error) {
	s.history.occupied = false
	if s.expectsOccupant() {
		// Without the watch, a retry would begin by waiting for it.
		s.objects.Need(s.pass, s.placesQuery(), s.copy)
	}
	if s.history.hash == s.want.Hash() && !s.mayRepair() {
		return pending("keeps being deleted there, so the hub waits before it sends it again"), nil
	}
	if observation, err := s.withheld("is not sent", nil); observation.State != "" || err != nil {
		return observation, err
	}
	if s.lacksNamespace() {
		return pending("waits for namespace %s", s.copy.Object.Namespace), nil
	}
	// The ledger keeps its claims while a creation is under way. It may have dropped them just before.
	s.creating.Set(s.copy, struct{}{})
	defer s.creating.Delete(s.copy)
	if !s.board.isWanted(s.pass, s.copy) {
		return Observation{}, reconcile.ErrStale
	}
	body := s.want.Manifest.Body
	if isJob(s.copy.Object.GroupKind) {
		body = unstarted(body)
	}
	created, err := s.client().create(s.copy.Object.Name, body)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return s.reread()
	case err != nil:
		return Observation{}, err
	case isUnstarted(created):
		s.objects.Written(s.query, created)
		return s.awaitingLedger(), nil
	}
	return s.sent(created, false)
}

// lacksNamespace reports whether the copy's namespace is wanted on the member, and cannot be used there yet.
func (s *sending) lacksNamespace() bool {
	namespace := Copy{s.copy.Cluster, NamespaceID(s.copy.Object.Namespace)}
	if s.copy.Object.Namespace == "" || !s.board.isWanted(s.pass, namespace) {
		return false
	}
	made := s.board.sightingOf(s.pass, namespace).progress
	s.stuck = made.done && !made.usable
	return !made.usable
}

// reread goes on with the object that the member has in the copy's place.
func (s *sending) reread() (Observation, error) {
	// Unless this run gives it our labels, only that watch will tell of it.
	s.objects.Need(s.pass, s.placesQuery(), s.copy)
	live, err := s.client().get(s.copy.Object.Name)
	if apierrors.IsNotFound(err) {
		return Observation{}, apierrors.NewConflict(s.want.Kind.GroupVersionResource().GroupResource(), s.copy.Object.Name, err)
	}
	if err != nil {
		return Observation{}, err
	}
	return s.present(live)
}

// isOurs reports whether an object is the copy: by its stamp or, if it has been wiped of every stamp,
// by its UID.
func (s *sending) isOurs(object *member.Object) bool {
	if owner, stamped := stamp.Read(s.copy.Object.GroupKind, object); stamped {
		return owner == s.Owner(s.copy.Cluster.Workspace)
	}
	return s.history.uid != "" && object.UID == s.history.uid
}

// occupied handles an object that this workspace did not make, and watches for it to change or go.
func (s *sending) occupied(occupant *member.Object) (Observation, error) {
	s.history.occupied = true
	s.objects.Need(s.pass, s.placesQuery(), s.copy)
	if occupant.DeletionTimestamp != nil {
		return s.beingDeleted(occupant), nil
	}
	if s.copy.Object.IsNamespace() {
		s.usable = true
		return s.existingNamespace(occupant), nil
	}
	if why := s.whyNotAdopted(occupant); why != "" {
		return Observation{State: Conflict, Message: why}, nil
	}
	if occupant.Content == nil {
		return s.reread()
	}
	return s.adopt(occupant)
}

// existingNamespace is the observation of a namespace that is used as it is.
func (s *sending) existingNamespace(namespace *member.Object) Observation {
	var lacking []string
	for key, value := range s.want.Manifest.Labels() {
		if has, ok := namespace.Labels[key]; !ok || has != value {
			lacking = append(lacking, key+"="+value)
		}
	}
	observation := Observation{State: Delivered, Healthy: true, Notes: holdNotes(namespace)}
	if len(lacking) > 0 {
		slices.Sort(lacking)
		observation.Notes = append(observation.Notes, "was already there and is used as it is; it lacks the labels "+clip(strings.Join(lacking, ", ")))
	}
	return observation
}

func (s *sending) beingDeleted(object *member.Object) Observation {
	s.stuck = true
	return pending("is being deleted there%s, and is sent once it is gone", heldBy(object))
}

func heldBy(object *member.Object) string {
	if len(object.Finalizers) == 0 {
		return ""
	}
	return fmt.Sprintf(" (held by %s)", clip(strings.Join(object.Finalizers, ", ")))
}
