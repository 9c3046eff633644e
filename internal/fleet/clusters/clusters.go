// Package clusters looks after the Clusters of every workspace.
//
// Four controllers each have one output. The connector holds a connection for each Cluster. The renewer
// replaces its token long before that expires. From what those two found, one writes the Cluster's
// status and one derives the table of members. Status changes only when the facts do: it has no heartbeat.
//
// A member is its ID. The first Cluster of a workspace to reach an ID stores it and keeps it; another
// that reaches the same, or the workspace's own, is refused and is no member.
package clusters

import (
	corev1 "k8s.io/api/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// memberID is an ID as one workspace knows it. It means nothing to any other.
type memberID struct {
	workspace, id string
}

type controllers struct {
	clusters   *reconcile.Stored[*fleetv1.Cluster]
	namespaces *reconcile.Stored[*corev1.Namespace]
	byID       *reconcile.Index[memberID, store.Key, *fleetv1.Cluster]
	members    *member.Table
	granted    *member.Table
	connector  *connector
	renewer    *renewer
}

// Register adds the controllers of Clusters, which write members and dial through dialer. The rows of
// granted Clusters come from granted, and nothing else is done for those. It returns how to find the line at which an
// agent's tunnels end.
func Register(r *reconcile.Runtime, dialer *egress.Dialer, members, granted *member.Table) func(tunnel.Identity) *tunnel.Line {
	clusters := reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource)
	secrets := reconcile.NewStored[*corev1.Secret](r, corev1.SchemeGroupVersion.WithResource("secrets"))
	c := &controllers{
		clusters:   clusters,
		namespaces: reconcile.NewStored[*corev1.Namespace](r, corev1.SchemeGroupVersion.WithResource("namespaces")),
		byID:       reconcile.NewStoredIndex(clusters, storedID),
		members:    members,
		granted:    granted,
		connector:  newConnector(r, dialer, clusters, secrets),
		renewer:    newRenewer(r, members, clusters, secrets),
	}
	joined := clusters.Where(isJoined)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "cluster-connections", Run: c.connector.run}, joined)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "cluster-tokens", Run: c.renewer.run, PerLane: 2}, joined)
	// One at a time in a workspace, so that two Clusters cannot both find an ID free.
	reconcile.Manage(clusters, reconcile.Manager[*fleetv1.Cluster]{Name: "cluster-status", Reconcile: c.reportStatus, PerLane: 1})
	reconcile.Derive(r, "members", reconcile.WorkspaceOf, c.deriveMember, clusters)
	return c.connector.line
}

func isJoined(cluster *fleetv1.Cluster) bool { return cluster.Spec.GrantedBy == "" }

func storedID(key store.Key, cluster *fleetv1.Cluster) []memberID {
	if cluster.Status.ID == "" {
		return nil
	}
	return []memberID{{key.Workspace, cluster.Status.ID}}
}

func (c *controllers) reportStatus(pass *reconcile.Pass, workspace string, cluster *fleetv1.Cluster) error {
	if !isJoined(cluster) {
		return nil
	}
	key := store.Key{Workspace: workspace, Name: cluster.Name}
	if found := c.gather(pass, key, cluster); found.current(cluster) {
		renewal, _ := c.renewer.failures.Get(pass, key)
		setStatus(cluster, found, renewal.message)
	}
	return nil
}

func (c *controllers) deriveMember(pass *reconcile.Pass, key store.Key) error {
	switch cluster, ok := c.clusters.Get(pass, key); {
	case ok && isJoined(cluster):
		c.members.Put(pass, key, memberOf(cluster, c.gather(pass, key, cluster)))
	case ok:
		row, _ := c.granted.Get(pass, key)
		c.members.Put(pass, key, row)
	}
	return nil
}

func (c *controllers) gather(pass *reconcile.Pass, key store.Key, cluster *fleetv1.Cluster) facts {
	var found facts
	found.link, found.health, found.probed = c.connector.observed(pass, key, cluster.UID)
	if own, ok := c.namespaces.Get(pass, store.Key{Workspace: key.Workspace, Name: cluster.Spec.KnownBy()}); ok {
		found.workspaceID = string(own.UID)
	}
	found.holder = holder(cluster, c.byID.List(pass, memberID{key.Workspace, found.claim(cluster)}))
	return found
}
