package grants

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// holding is a namespace that a workspace has by the ledger, or its role across the cluster if that is empty.
type holding struct {
	workspace, namespace string
}

// basis is the grant by which a workspace has a holding.
type basis struct {
	path, grant    string
	uid            types.UID
	deletionPolicy fleetv1.DeletionPolicy
}

// book is a ledger's loans, in a form to work on.
type book map[holding]basis

func bookOf(loans []fleetv1.LedgerLoan) book {
	b := book{}
	for _, l := range loans {
		by := basis{l.Path, l.Grant, l.GrantUID, l.DeletionPolicy}
		for _, namespace := range l.Namespaces {
			b[holding{l.Workspace, namespace}] = by
		}
		if l.ClusterWide {
			b[holding{workspace: l.Workspace}] = by
		}
	}
	return b
}

func (l loan) basis(on terms) basis { return basis{l.path, on.grant, on.uid, on.deletionPolicy} }

// holdings returns them by workspace, grant and name.
func (b book) holdings() []holding {
	return slices.SortedFunc(maps.Keys(b), func(x, y holding) int {
		return cmp.Or(cmp.Compare(x.workspace, y.workspace), cmp.Compare(b[x].uid, b[y].uid), cmp.Compare(x.namespace, y.namespace))
	})
}

// loans undoes bookOf.
func (b book) loans() []fleetv1.LedgerLoan {
	var loans []fleetv1.LedgerLoan
	for _, h := range b.holdings() {
		by := b[h]
		if n := len(loans); n == 0 || loans[n-1].Workspace != h.workspace || loans[n-1].GrantUID != by.uid {
			loans = append(loans, fleetv1.LedgerLoan{Workspace: h.workspace, Path: by.path, Grant: by.grant, GrantUID: by.uid, DeletionPolicy: by.deletionPolicy})
		}
		if last := &loans[len(loans)-1]; h.namespace == "" {
			last.ClusterWide = true
		} else {
			last.Namespaces = append(last.Namespaces, h.namespace)
		}
	}
	return loans
}

// loansTo returns those of a ledger's loans that are one workspace's.
func loansTo(workspace string, loans []fleetv1.LedgerLoan) []fleetv1.LedgerLoan {
	first, _ := slices.BinarySearchFunc(loans, workspace, func(l fleetv1.LedgerLoan, workspace string) int { return cmp.Compare(l.Workspace, workspace) })
	end := first
	for end < len(loans) && loans[end].Workspace == workspace {
		end++
	}
	return loans[first:end]
}

// count returns how many namespaces a workspace's loans have by a grant.
func count(loans []fleetv1.LedgerLoan, on terms) int {
	if i := slices.IndexFunc(loans, func(l fleetv1.LedgerLoan) bool { return l.GrantUID == on.uid }); i >= 0 {
		return len(loans[i].Namespaces)
	}
	return 0
}
