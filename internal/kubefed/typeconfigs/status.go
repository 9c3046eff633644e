package typeconfigs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// manage keeps the status of one generation's type configs.
func manage[S spec](t *Types, table *reconcile.Stored[*kinds.Object[S, kinds.TypeConfigStatus]]) {
	reconcile.Manage(table, reconcile.Manager[*kinds.Object[S, kinds.TypeConfigStatus]]{
		Name: "type config status",
		Reconcile: func(pass *reconcile.Pass, workspace string, object *kinds.Object[S, kinds.TypeConfigStatus]) error {
			if err := pass.Settle(workspace); err != nil {
				return err
			}
			address := reconcile.Address{Resource: table.Resource(), Key: store.Key{Workspace: workspace, Namespace: object.Namespace, Name: object.Name}}
			v, judged := t.verdicts.Get(pass, address)
			if judged {
				v, judged = t.withMembers(pass, address, v)
			}
			if judged {
				object.Status = statusOf(v, object.Status, object.Generation)
			}
			return nil
		},
	})
}

func statusOf(v verdict, earlier kinds.TypeConfigStatus, generation int64) kinds.TypeConfigStatus {
	if v.reason == "" && v.Disabled {
		v.reason, v.message = kinds.Disabled, "propagation is disabled, so the copies stay as they are"
	}
	running := map[bool]string{true: "Running", false: "NotRunning"}
	return kinds.TypeConfigStatus{
		ObservedGeneration:    generation,
		PropagationController: running[v.reason == ""],
		StatusController:      running[v.reason == "" && v.CollectsStatus],
		Conditions:            kinds.Timed(earlier.Conditions, kinds.NewCondition(kinds.Ready, v.reason == "", v.reason, v.message)),
	}
}

// withMembers checks a target that the workspace does not know against the names of members' definitions. It
// reports false while those are being read.
func (t *Types) withMembers(pass *reconcile.Pass, config reconcile.Address, v verdict) (verdict, bool) {
	if !v.unchecked || v.reason != "" {
		return v, true
	}
	definitions := member.Kind{GroupVersionKind: catalog.Definitions.GroupVersion().WithKind("CustomResourceDefinition"), Resource: catalog.Definitions.Resource}
	var names []string
	asked, reading := false, false
	for _, cluster := range reconcile.NewStored[*fleetv1.Cluster](t.runtime, fleetv1.ClusterResource).List(pass, config.Workspace, "") {
		if cluster.Confined() {
			// Its definitions are not this workspace's to read, and may have the kind.
			return v, true
		}
		query := member.Query{Cluster: store.Key{Workspace: config.Workspace, Name: cluster.Name}, Kind: definitions, MetadataOnly: true}
		t.objects.Need(pass, query, config)
		listed, err := t.objects.List(pass, query, "")
		asked = asked || err == nil
		reading = reading || errors.Is(err, member.ErrUnsynced) && meta.IsStatusConditionTrue(cluster.Status.Conditions, fleetv1.ClusterReady)
		for _, definition := range listed {
			names = append(names, definition.Name)
		}
	}
	wanted := v.Target.GroupResource().String()
	if defined := slices.Contains(names, wanted); defined || reading || !asked {
		return v, defined || !reading
	}
	v.reason, v.message = wrongTarget, "neither this workspace nor a member that it reaches defines "+wanted
	slices.Sort(names)
	for _, name := range names {
		// A plural may end differently from its kind, as in policies.
		if plural, group, _ := strings.Cut(name, "."); plural == v.Target.Plural || group == v.Target.Group && strings.HasPrefix(plural, strings.TrimSuffix(strings.ToLower(v.Target.Kind), "y")) {
			v.message += fmt.Sprintf("; did you mean the pluralName %q in the group %q?", plural, group)
			break
		}
	}
	return v, true
}
