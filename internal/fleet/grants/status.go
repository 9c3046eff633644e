package grants

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// maxTroubles bounds those that one message lists.
const maxTroubles = 5

// subject is a grant, a cluster or a definition in an owner's workspace.
type subject struct {
	kind string
	key  store.Key
}

// trouble is something that a grant's owner should know of. Its message names whoever put it.
type trouble struct {
	about   subject
	message string
}

func (f *Feature) updateStatus(pass *reconcile.Pass, owner string, grant *fleetv1.ClusterGrant) error {
	// Halfway through the derivations, a grant would seem to select nobody.
	if err := pass.Confirm(owner); err != nil {
		return err
	}
	key := store.Key{Workspace: owner, Name: grant.Name}
	teams := f.granteesOf.Keys(pass, key)
	lent, troubles := f.lentBy(pass, owner, grant)
	troubles = slices.Concat(troubles, f.missingFor(pass, owner, grant, len(teams)), f.troublesOf(pass, subject{"grant", key}))
	slices.Sort(troubles)

	ready := metav1.Condition{Type: fleetv1.GrantReady, Status: metav1.ConditionFalse, ObservedGeneration: grant.Generation}
	switch more := len(troubles) - maxTroubles; {
	case more > 0:
		ready.Reason, ready.Message = fleetv1.ReasonIncomplete, fmt.Sprintf("%s; and %d more", strings.Join(troubles[:maxTroubles], "; "), more)
	case len(troubles) > 0:
		ready.Reason, ready.Message = fleetv1.ReasonIncomplete, strings.Join(troubles, "; ")
	case !f.areMirrored(pass, teams, lent):
		ready.Reason, ready.Message = fleetv1.ReasonProgressing, "the workspaces are being given their Clusters"
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, fleetv1.ReasonGranted, "every selected workspace has every selected cluster"
	}
	grant.Status.Clusters, grant.Status.Workspaces = int32(len(lent)), int32(len(teams))
	meta.SetStatusCondition(&grant.Status.Conditions, ready)
	return nil
}

// lentBy returns the names of the Clusters that a grant lends, and what is wrong with its selection or with them.
func (f *Feature) lentBy(pass *reconcile.Pass, owner string, grant *fleetv1.ClusterGrant) (lent, troubles []string) {
	selector := fleetv1.ClusterSelector{Names: grant.Spec.Clusters.Names, LabelSelector: grant.Spec.Clusters.LabelSelector}
	joined := f.clusters.List(pass, owner, "")
	selected, mistakes := selection.Clusters(selector, joined)
	for _, mistake := range mistakes {
		troubles = append(troubles, mistake.Message)
	}
	var unfit []string
	for _, cluster := range selected {
		if why := whyNotLent(cluster); why != "" {
			unfit = append(unfit, fmt.Sprintf("cluster %s cannot be granted: %s", cluster.Name, why))
			continue
		}
		key := store.Key{Workspace: owner, Name: cluster.Name}
		lent, troubles = append(lent, cluster.Name), append(troubles, f.troublesOf(pass, subject{"cluster", key})...)
		if err := f.unseen(pass, key); err != nil && !errors.Is(err, member.ErrUnsynced) {
			troubles = append(troubles, fmt.Sprintf("cluster %s: %.400s", cluster.Name, err.Error()))
		}
		for _, name := range slices.Compact([]string{grant.Spec.NamespaceRole, grant.Spec.ClusterRole}) {
			role, err := f.delivery.Objects().Get(pass, member.ObjectKey{Query: rolesQuery(key), Name: name})
			if name != "" && role == nil && err == nil {
				troubles = append(troubles, fmt.Sprintf("cluster %s has no ClusterRole %s", cluster.Name, name))
			}
		}
	}
	if len(selector.Names) > 0 || len(lent) == 0 {
		troubles = append(troubles, unfit...)
	}
	if len(selected)+len(mistakes) == 0 {
		troubles = append(troubles, selection.WhyNoClusters(selector, joined))
	}
	return lent, troubles
}

// missingFor tells of the workspaces and definitions that a grant names in vain.
func (f *Feature) missingFor(pass *reconcile.Pass, owner string, grant *fleetv1.ClusterGrant, teams int) []string {
	var missing []string
	for _, path := range grant.Spec.Workspaces.Paths {
		path = strings.TrimSuffix(path, allChildren)
		if _, exists := f.directory.Resolve(pass, path); !exists {
			missing = append(missing, "there is no workspace "+path)
		}
	}
	if teams == 0 && len(missing) == 0 {
		missing = append(missing, "no workspace below this one is selected")
	}
	for _, name := range grant.Spec.Definitions {
		key := store.Key{Workspace: owner, Name: name}
		if pass.Object(f.definitions.Resource(), key) == nil {
			missing = append(missing, fmt.Sprintf(`this workspace has no definition %s to offer; "atoll cluster import-crds" brings a member's`, name))
		}
		missing = append(missing, f.troublesOf(pass, subject{"definition", key})...)
	}
	return missing
}

func (f *Feature) troublesOf(pass *reconcile.Pass, about subject) []string {
	var messages []string
	for _, t := range f.troublesAbout.Keys(pass, about) {
		messages = append(messages, t.message)
	}
	return messages
}

// areMirrored reports whether each team's workspace shows each Cluster, and how it is.
func (f *Feature) areMirrored(pass *reconcile.Pass, teams []grantee, clusters []string) bool {
	for _, team := range teams {
		for _, name := range clusters {
			mirror, exists := f.clusters.Get(pass, store.Key{Workspace: team.workspace, Name: name})
			if !exists || mirror.Spec.GrantedBy == "" || len(mirror.Status.Conditions) == 0 {
				return false
			}
		}
	}
	return true
}

// keepFinalizer lets a revoked grant go once the ledgers have its last deletionPolicy, whatever the members
// have yet to do. It writes only metadata, so that the hub comes to own no field of the spec.
func (f *Feature) keepFinalizer(pass *reconcile.Pass, key store.Key) error {
	stored := pass.Object(f.grants.Resource(), key)
	grant, exists := f.grants.Get(pass, key)
	if !exists || stored == nil {
		return nil
	}
	lags := func(ledger *fleetv1.Ledger) bool {
		return slices.ContainsFunc(ledger.Spec.Loans, func(l fleetv1.LedgerLoan) bool {
			return l.GrantUID == grant.UID && l.DeletionPolicy != grant.Spec.DeletionPolicy
		})
	}
	finalizers := slices.DeleteFunc(slices.Clone(grant.Finalizers), func(name string) bool { return name == fleetv1.GrantFinalizer })
	switch held, deleting := len(finalizers) < len(grant.Finalizers), grant.DeletionTimestamp != nil; {
	case held != deleting:
		return nil
	case !deleting:
		finalizers = append(finalizers, fleetv1.GrantFinalizer)
	case slices.ContainsFunc(f.ledgers.List(pass, key.Workspace, ""), lags):
		return reconcile.Stall(errors.New("a ledger has another deletionPolicy"))
	}
	return pass.PatchMetadata(fleetv1.ClusterGrantResource, stored, map[string]any{"finalizers": finalizers})
}
