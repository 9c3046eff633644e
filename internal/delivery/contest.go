package delivery

import (
	"cmp"
	"slices"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// bid is a want with the order that it is under.
type bid struct {
	key   WantKey
	want  Want
	order Order
}

// yields reports whether a bid gives way to any other: it only keeps a copy that it no longer has a use
// for, or only needs a namespace to exist.
func (b bid) yields() bool { return b.want.Retiring || b.needsOnlyNamespace() }

func (b bid) needsOnlyNamespace() bool { return b.key.Via != "" && b.key.Copy.Object.IsNamespace() }

// rank returns the wants of one copy, the one that decides first: the oldest source's that does not yield.
func (e *Engine) rank(pass *reconcile.Pass, wants map[WantKey]Want) []bid {
	bids := make([]bid, 0, len(wants))
	for key, want := range wants {
		order, _ := e.terms.Get(pass, key.source())
		bids = append(bids, bid{key, want, order})
	}
	slices.SortFunc(bids, func(a, b bid) int {
		if a.yields() != b.yields() {
			if a.yields() {
				return 1
			}
			return -1
		}
		return cmp.Or(compareAge(a.order, b.order), cmp.Compare(a.key.Source, b.key.Source), cmp.Compare(a.key.Via, b.key.Via))
	})
	return bids
}

// deciding returns the want that rank would put first.
func (e *Engine) deciding(pass *reconcile.Pass, wants map[WantKey]Want) (WantKey, Want) {
	for key, want := range wants {
		if len(wants) == 1 {
			return key, want
		}
	}
	first := e.rank(pass, wants)[0]
	return first.key, first.want
}

// losers returns those of the ranked bids that want other content than the first.
func losers(bids []bid) []outranked {
	var lost []outranked
	for _, b := range bids[1:] {
		if b.want.Manifest == nil || b.want.Hash() == bids[0].want.Hash() {
			continue
		}
		message := "is wanted there with other content by " + bids[0].order.Name + ", which is older and so decides"
		switch {
		case b.needsOnlyNamespace():
			message = ""
		case bids[0].want.Manifest == nil:
			message = "is held as it is there by " + bids[0].order.Name + ", which is older and so decides"
		case b.key.Source == bids[0].key.Source:
			message = "is wanted there twice by " + b.order.Name + ", with different content"
		}
		lost = append(lost, outranked{b.key, b.want.Hash(), message})
	}
	return lost
}

// deriveTerms puts an order without the parts that change often, and do not bear on sending a copy.
func (e *Engine) deriveTerms(pass *reconcile.Pass, source Source) error {
	if order, ok := e.Orders.Get(pass, source); ok {
		order.Clusters, order.Leaving, order.Served = nil, nil, nil
		e.terms.Put(pass, source, order)
	}
	return nil
}
