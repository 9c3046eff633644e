package propagation

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// configName is that of the one KubeFedConfig which counts.
const configName = "kubefed"

// settings are what all of a workspace's federated objects depend on.
type settings struct {
	// clusters are sorted by name, and lack those that are being unjoined.
	clusters []federated.Cluster
	// limited lets objects go where their namespace is not federated.
	limited bool
	// adopts has objects taken over that KubeFed has not marked.
	adopts                             bool
	suspended, unscheduled, withStatus bool
}

func (p *Propagation) deriveSettings(pass *reconcile.Pass, key store.Key) error {
	var s settings
	for _, cluster := range p.clusters.List(pass, key.Workspace, "") {
		if cluster.Leaving() {
			continue
		}
		set := cluster.Labels
		shownAt := store.Key{Workspace: key.Workspace, Namespace: kinds.SystemNamespace, Name: cluster.Name}
		if shown := stored.Find[*kinds.KubeFedCluster](pass, p.runtime, kinds.KubeFedClusters, shownAt); shown != nil {
			set = labels.Merge(shown.Labels, set)
		}
		s.clusters = append(s.clusters, federated.Cluster{Name: cluster.Name, Labels: set})
	}
	for _, config := range stored.Table[*kinds.Config](p.runtime, kinds.Configs).List(pass, key.Workspace, "") {
		if config.Name != configName {
			continue
		}
		s.limited, s.adopts = config.Spec.Scope == kinds.NamespacedScope, config.Spec.SyncController.AdoptResources == kinds.Enabled
		s.suspended, s.unscheduled = config.Spec.Sets("PushReconciler", kinds.Disabled), config.Spec.Sets("SchedulerPreferences", kinds.Disabled)
		if s.withStatus = config.Spec.Sets("RawResourceStatusCollection", kinds.Enabled); config.Namespace == kinds.SystemNamespace {
			break
		}
	}
	p.settings.Put(pass, key.Workspace, s)
	return nil
}
