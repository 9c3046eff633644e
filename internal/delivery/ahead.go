package delivery

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A copy records the state of the store that it was sent from. One that names a state which the store has lost is
// ahead of the hub. It is not touched, and its Cluster is paused, once, for somebody to look and resume it.

const aheadReason = "it has copies that are newer than the hub's data, as after a return to a snapshot"

type recovery struct {
	store    *store.Store
	clusters *reconcile.Stored[*fleetv1.Cluster]
	// notes has what the annotations of each Cluster say, for those that have any.
	notes *reconcile.Table[store.Key, recoveryNotes]
	// ahead holds the lost term of each copy for which its Cluster has not been paused yet.
	ahead   *reconcile.Table[aheadKey, string]
	aheadOn *reconcile.Index[store.Key, aheadKey, string]
}

type recoveryNotes struct{ paused, lost, predecessor string }

// aheadKey keeps the sender's rows apart from the leftovers'.
type aheadKey struct {
	Copy
	wanted bool
}

func newRecovery(r *reconcile.Runtime) *recovery {
	c := &recovery{
		store:    r.Store(),
		clusters: reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		notes:    reconcile.NewTable[store.Key, recoveryNotes](r, nil),
		ahead:    reconcile.NewTable[aheadKey, string](r, nil),
	}
	c.aheadOn = reconcile.NewIndex(c.ahead, func(key aheadKey, _ string) []store.Key { return []store.Key{key.Cluster} })
	reconcile.Derive(r, "recovery notes", reconcile.WorkspaceOf, func(pass *reconcile.Pass, key store.Key) error {
		if cluster, exists := c.clusters.Get(pass, key); exists {
			c.notes.Put(pass, key, notesOf(cluster))
		}
		return nil
	}, c.clusters.Where(func(cluster *fleetv1.Cluster) bool { return notesOf(cluster) != recoveryNotes{} }))
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "members ahead", Run: c.pause}, c.aheadOn)
	return c
}

func notesOf(cluster *fleetv1.Cluster) recoveryNotes {
	a := cluster.Annotations
	return recoveryNotes{a[fleetv1.PausedAnnotation], a[fleetv1.LostAnnotation], a[fleetv1.PredecessorAnnotation]}
}

// lostTerm returns the term of a copy that is ahead, unless its Cluster has been paused for that. live may be nil.
func (e *Engine) lostTerm(pass *reconcile.Pass, c Copy, live *member.Object) string {
	if live == nil {
		return ""
	}
	term := e.recovery.store.Lost(live.Annotations[stamp.RevisionAnnotation])
	if term == "" || !e.Owner(c.Cluster.Workspace).Made(c.Object.GroupKind, live) {
		return ""
	}
	if notes, _ := e.recovery.notes.Get(pass, c.Cluster); slices.Contains(strings.Fields(notes.lost), term) {
		return ""
	}
	return term
}

// noteAhead has a Cluster paused if this copy is ahead.
func (e *Engine) noteAhead(pass *reconcile.Pass, key aheadKey, live *member.Object) {
	if term := e.lostTerm(pass, key.Copy, live); term != "" && !e.mayBeLentOut(pass, key.Copy) {
		e.recovery.ahead.Put(pass, key, term)
	}
}

// mayBeLentOut reports whether a copy of a Cluster's owner may lie where a team can write, or could. A stamp
// proves nothing there, and the pause would stop every team.
func (e *Engine) mayBeLentOut(pass *reconcile.Pass, c Copy) bool {
	if m, _ := e.members.Get(pass, c.Cluster); m.Scope != nil || c.Object.Namespace == "" {
		return false
	}
	namespace, err := e.objects.Get(pass, member.ObjectKey{Query: NamespacesQuery(c.Cluster), Name: c.Object.Namespace})
	if namespace != nil {
		return namespace.Annotations[fleetv1.GrantedToAnnotation] != ""
	}
	ledger, stored := e.ledgers.Get(pass, c.Cluster)
	return err != nil && stored && len(ledger.Spec.Loans) > 0
}

// pause records the lost terms in the write that pauses the Cluster, so that resuming it accepts them.
func (c *recovery) pause(pass *reconcile.Pass, key store.Key) error {
	stored, exists := c.clusters.Get(pass, key)
	if !exists {
		return nil
	}
	cluster, lost := stored.DeepCopy(), strings.Fields(stored.Annotations[fleetv1.LostAnnotation])
	for _, term := range c.aheadOn.List(pass, key) {
		if slices.Contains(lost, term) {
			continue
		}
		lost = append(lost, term)
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, fleetv1.LostAnnotation, strings.Join(lost, " "))
		if !cluster.IsPausedByHub() {
			cluster.PauseForReview(aheadReason)
		}
	}
	_, err := c.clusters.Update(pass, key.Workspace, cluster)
	return err
}

// whyPaused says that a Cluster is paused, and why if the hub did it.
func (c *recovery) whyPaused(pass *reconcile.Pass, cluster store.Key) string {
	if notes, _ := c.notes.Get(pass, cluster); notes.paused != "" {
		return "the cluster is paused: " + clip(notes.paused) + `; see "atoll diff", and then "atoll cluster resume"`
	}
	return "the cluster is paused"
}

// isInherited reports whether a copy is that of the workspace which this one was imported from.
func (c *recovery) isInherited(pass *reconcile.Pass, cluster store.Key, owner stamp.Owner) bool {
	notes, _ := c.notes.Get(pass, cluster)
	return notes.predecessor == owner.Hub+"/"+owner.Workspace
}
