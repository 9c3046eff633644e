// Package topology tells in which region and zones a member lies.
package topology

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Place is where a member lies. What nothing tells is empty.
type Place struct {
	Region string   `json:"region,omitempty"`
	Zones  []string `json:"zones,omitempty"`
}

// Places has that of each member which some run has asked for, so that a node's heartbeat wakes no reader.
type Places struct {
	objects  *member.Objects
	clusters *reconcile.Stored[*fleetv1.Cluster]
	asked    *reconcile.Table[question, struct{}]
	// known has nil for a member that does not show its nodes now.
	known *reconcile.Table[store.Key, *Place]
}

type question struct {
	cluster store.Key
	asker   reconcile.Address
}

// Register adds the derivation of places.
func Register(r *reconcile.Runtime, objects *member.Objects) *Places {
	p := &Places{
		objects: objects, clusters: reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		asked: reconcile.NewTable[question, struct{}](r, nil), known: reconcile.NewTable[store.Key, *Place](r, nil),
	}
	reconcile.Derive(r, "members' places", reconcile.WorkspaceOf, p.derive,
		reconcile.NewIndex(p.asked, func(q question, _ struct{}) []store.Key { return []store.Key{q.cluster} }))
	return p
}

// Of returns a member's place, or nil if that is unknown, and whether the hub has finished looking. No two keys of
// any controllers may give the same asker.
func (p *Places) Of(pass *reconcile.Pass, cluster store.Key, asker reconcile.Address) (place *Place, looked bool) {
	p.asked.Put(pass, question{cluster, asker}, struct{}{})
	return p.known.Get(pass, cluster)
}

// derive takes the Cluster's own topology labels if it has a region, and otherwise those of its nodes, unless the
// workspace has only some of its namespaces.
func (p *Places) derive(pass *reconcile.Pass, key store.Key) error {
	cluster, joined := p.clusters.Get(pass, key)
	if !joined {
		return nil
	}
	if place := placeOf(cluster.Labels); place.Region != "" || cluster.Confined() {
		p.known.Put(pass, key, &place)
		return nil
	}
	query := member.Query{Cluster: key, Kind: member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Node"), Resource: "nodes"}, MetadataOnly: true, ClusterScoped: true}
	p.objects.Need(pass, query, p)
	nodes, err := p.objects.List(pass, query, "")
	if err != nil {
		if !errors.Is(err, member.ErrUnsynced) {
			p.known.Put(pass, key, nil)
		}
		return nil
	}
	var sets []map[string]string
	for _, node := range nodes {
		sets = append(sets, node.Labels)
	}
	p.known.Put(pass, key, new(placeOf(sets...)))
	return nil
}

// placeOf returns the first of the regions that some sets of labels name, and its zones.
func placeOf(sets ...map[string]string) (place Place) {
	zones := map[string][]string{}
	for _, set := range sets {
		region := cmp.Or(set[corev1.LabelTopologyRegion], set[corev1.LabelFailureDomainBetaRegion])
		if zone := cmp.Or(set[corev1.LabelTopologyZone], set[corev1.LabelFailureDomainBetaZone]); zone != "" {
			zones[region] = append(zones[region], zone)
		}
		if region != "" && (place.Region == "" || region < place.Region) {
			place.Region = region
		}
	}
	place.Zones = slices.Compact(slices.Sorted(slices.Values(zones[place.Region])))
	return place
}
