package dns

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

const (
	// lookupEvery is how often a host name is resolved again, since DNS cannot be watched.
	lookupEvery   = time.Minute
	lookupTimeout = 10 * time.Second
)

// hosts keeps the addresses of load balancers that have only a host name. It dials none of them.
type hosts struct {
	lookup Lookup
	asked  *reconcile.Table[question, struct{}]
	known  *reconcile.Table[host, []netip.Addr]
}

// host has a workspace, so that one's slow names hold up no other's.
type host struct{ workspace, name string }

type question struct {
	host  host
	asker reconcile.Address
}

func newHosts(r *reconcile.Runtime, lookup Lookup) *hosts {
	h := &hosts{lookup: lookup, asked: reconcile.NewTable[question, struct{}](r, nil), known: reconcile.NewTable[host](r, slices.Equal[[]netip.Addr])}
	reconcile.Register(r, reconcile.Controller[host]{Name: "load balancers' names", Run: h.resolve, Lane: func(key host) string { return key.workspace }},
		reconcile.NewIndex(h.asked, func(q question, _ struct{}) []host { return []host{q.host} }))
	return h
}

// addresses returns the last that a name had, and false until it has been looked up once.
func (h *hosts) addresses(pass *reconcile.Pass, asker reconcile.Address, name string) ([]netip.Addr, bool) {
	key := host{asker.Workspace, name}
	h.asked.Put(pass, question{key, asker}, struct{}{})
	return h.known.Get(pass, key)
}

func (h *hosts) resolve(pass *reconcile.Pass, key host) error {
	ctx, cancel := context.WithTimeout(pass, lookupTimeout)
	defer cancel()
	// The dot keeps the hub's own search domains out of it.
	found, err := h.lookup(ctx, "ip", key.name+".")
	if err != nil {
		found, _ = h.known.Peek(key)
	}
	h.known.Put(pass, key, slices.SortedFunc(slices.Values(found), netip.Addr.Compare))
	pass.RunAgainAfter(lookupEvery)
	return nil
}
