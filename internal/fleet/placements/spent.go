package placements

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/health"
	"github.com/atoll-dev/atoll/internal/fleet/helm"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// By default Helm leaves a hook in the workspace once it has run. One for an upgrade, a rollback, a test or an
// uninstall was meant for that moment, so it stays where it ran, for its logs, and starts nowhere else.

// sparedOf returns the clusters, sorted, that do not have such a hook.
func (f *Feature) sparedOf(pass *reconcile.Pass, plan plan, address reconcile.Address, p pick) []string {
	if !p.hook || !runs(p.object) || !isSpent(pass.Object(address.Resource, address.Key)) {
		return nil
	}
	var spared []string
	for _, t := range plan.targets {
		if f.delivery.Live(pass, delivery.Copy{Cluster: store.Key{Workspace: address.Workspace, Name: t.cluster}, Object: p.object}) == nil {
			spared = append(spared, t.cluster)
		}
	}
	return spared
}

func isSpent(stored *store.Object) bool {
	if stored == nil {
		return false
	}
	hook, err := stored.Unstructured()
	if err != nil || helm.RunsOnInstall(hook) {
		return false
	}
	phase, _, _ := unstructured.NestedString(hook.Object, "status", "phase")
	return health.JobOutcome(hook.Object) != "" || phase == string(corev1.PodSucceeded) || phase == string(corev1.PodFailed)
}
