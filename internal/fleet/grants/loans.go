package grants

import (
	"cmp"
	"fmt"
	"slices"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// loan is one Cluster as one team may use it.
type loan struct {
	tenant
	path, ownerPath string
	// terms are those of the owner's grants that select both, oldest first.
	terms []terms
}

// candidate is a loan that is made unless the team has a Cluster of that name or for that member.
type candidate struct {
	loan
	memberID string
}

// deriveLoans puts all that a team is granted. It reads only the store, so a Confirm in the team's workspace covers it.
func (f *Feature) deriveLoans(pass *reconcile.Pass, workspace string) error {
	t, exists := f.team(pass, workspace)
	if !exists {
		return nil
	}
	var candidates []candidate
	// The nearest owner comes last, so its definitions win.
	for _, owner := range slices.Backward(t.ancestors) {
		if grants := f.grantsTo(pass, owner, t); len(grants) > 0 {
			candidates = append(f.lend(pass, owner, t, grants), candidates...)
		}
	}
	made, refused := choose(candidates, f.clusters.List(pass, workspace, ""))
	for _, l := range made {
		f.loans.Put(pass, l.cluster(), l)
	}
	for _, c := range refused {
		message := fmt.Sprintf("workspace %s does not get cluster %s, since it has another Cluster of that name or for that member", t.path, c.lender.Name)
		for _, terms := range c.terms {
			f.troubles.Put(pass, trouble{subject{"grant", store.Key{Workspace: c.lender.Workspace, Name: terms.grant}}, message}, struct{}{})
		}
	}
	return nil
}

// grantsTo returns an owner's grants that select a team, oldest first.
func (f *Feature) grantsTo(pass *reconcile.Pass, owner string, t team) []*fleetv1.ClusterGrant {
	grants := slices.DeleteFunc(f.grants.List(pass, owner, ""), func(grant *fleetv1.ClusterGrant) bool {
		return grant.DeletionTimestamp != nil || !t.isSelectedBy(grant.Spec.Workspaces)
	})
	slices.SortStableFunc(grants, func(a, b *fleetv1.ClusterGrant) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return grants
}

// lend returns what one owner's grants lend to a team, and puts what they offer.
func (f *Feature) lend(pass *reconcile.Pass, owner string, t team, grants []*fleetv1.ClusterGrant) []candidate {
	ownerPath := f.directory.PathOf(pass, owner)
	all := make([]terms, len(grants))
	for i, grant := range grants {
		all[i] = termsOf(grant, t.name)
		for _, name := range grant.Spec.Definitions {
			original := store.Key{Workspace: owner, Name: name}
			if pass.Object(f.definitions.Resource(), original) != nil {
				all[i].definitions = append(all[i].definitions, name)
				f.offers.Put(pass, store.Key{Workspace: t.id, Name: name}, offer{original, ownerPath})
			}
		}
	}
	var candidates []candidate
	for _, cluster := range f.clusters.List(pass, owner, "") {
		l := loan{tenant: tenant{store.Key{Workspace: owner, Name: cluster.Name}, t.id}, path: t.path, ownerPath: ownerPath}
		for i, grant := range grants {
			if whyNotLent(cluster) == "" && grant.Spec.Clusters.Matches(cluster.Name, cluster.Labels) {
				l.terms = append(l.terms, all[i])
			}
		}
		if len(l.terms) > 0 {
			candidates = append(candidates, candidate{l, cluster.Status.ID})
		}
	}
	return candidates
}

// whyNotLent returns why no grant can lend a Cluster, or "".
func whyNotLent(cluster *fleetv1.Cluster) string {
	switch {
	case cluster.Spec.GrantedBy != "":
		return "it is itself granted by " + cluster.Spec.GrantedBy
	case cluster.Confined():
		return "it was joined with only some namespaces, so the hub cannot act there as a team"
	case cluster.Leaving():
		return "it is being unjoined"
	}
	return ""
}

// choose gives a team one Cluster for each name and each member. What it has keeps its place, and then
// the order of the candidates decides.
func choose(candidates []candidate, stored []*fleetv1.Cluster) (made []loan, refused []candidate) {
	grantedBy, names, ids := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, cluster := range stored {
		if grantedBy[cluster.Name] = cluster.Spec.GrantedBy; cluster.Spec.GrantedBy == "" {
			names[cluster.Name], ids[cluster.Status.ID] = true, true
		}
	}
	newness := func(c candidate) int {
		if grantedBy[c.lender.Name] == c.ownerPath {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(newness(a), newness(b)) })
	for _, c := range candidates {
		if names[c.lender.Name] || c.memberID != "" && ids[c.memberID] {
			refused = append(refused, c)
			continue
		}
		names[c.lender.Name], ids[c.memberID] = true, true
		made = append(made, c.loan)
	}
	return made, refused
}

// loanOf returns a tenant's loan. It has no terms if there is none.
func (f *Feature) loanOf(pass *reconcile.Pass, t tenant) loan {
	if l, _ := f.loans.Get(pass, t.cluster()); l.tenant == t {
		return l
	}
	return loan{tenant: t}
}
