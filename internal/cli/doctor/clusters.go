package doctor

import (
	"cmp"
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

const joinAgain = `run "atoll cluster join" for it again, which keeps its copies`

// remedies are by the reason of a Cluster's Ready condition. The messages of the other reasons have their own.
var remedies = map[string]string{
	fleetv1.ReasonUnreachable:       `check that it is up and that the hub has a way to it; if the hub cannot dial it, join it with --agent`,
	fleetv1.ReasonAgentDisconnected: "read the log of the agent's pod, in kube-system there",
	fleetv1.ReasonUntrusted:         joinAgain,
	fleetv1.ReasonTokenRejected:     joinAgain,
	fleetv1.ReasonInvalidConnection: joinAgain,
	fleetv1.ReasonDuplicate:         "unjoin one of the two names",
	fleetv1.ReasonSelfJoin:          "unjoin it",
}

func checkClusters(ctx context.Context, w *client.Workspace) []Check {
	var list *fleetv1.ClusterList
	if err := patiently(ctx, func(ctx context.Context) (err error) {
		list, err = w.Clusters().List(ctx, metav1.ListOptions{})
		return err
	}); err != nil {
		return []Check{unanswered("clusters", err)}
	}
	return checkEach(list.Items, func(cluster fleetv1.Cluster) []Check {
		// The status is as old as the hub's last probe, so the member is asked now.
		return []Check{judgeCluster(cluster, func() (info version.Info, err error) {
			err = patiently(ctx, func(ctx context.Context) error { return w.Get(ctx, fleetv1.ProxyPath(cluster.Name)+"/version", &info) })
			return info, err
		})}
	})
}

func judgeCluster(cluster fleetv1.Cluster, ask func() (version.Info, error)) Check {
	subject := "cluster " + cluster.Name
	said := func(condition *metav1.Condition) string { return strings.TrimPrefix(condition.Message, subject+": ") }
	ready := meta.FindStatusCondition(cluster.Status.Conditions, fleetv1.ClusterReady)
	if ready == nil || ready.ObservedGeneration != cluster.Generation {
		return Check{Warning, subject, "the hub has yet to try it", "check again in a moment"}
	}
	if ready.Status != metav1.ConditionTrue {
		return Check{Trouble, subject, said(ready), remedies[ready.Reason]}
	}
	info, err := ask()
	switch expiring := meta.FindStatusCondition(cluster.Status.Conditions, fleetv1.ClusterTokenExpiring); {
	case err != nil && !apierrors.IsForbidden(err):
		return Check{Trouble, subject, strings.TrimPrefix(err.Error(), subject+": "), remedies[fleetv1.ReasonUnreachable]}
	case expiring != nil:
		return Check{Warning, subject, said(expiring), joinAgain}
	case cluster.Spec.Paused:
		return Check{Warning, subject, "it is paused, and gets no changes: " + cmp.Or(cluster.Annotations[fleetv1.PausedAnnotation], "someone paused it"),
			`run "atoll cluster resume ` + cluster.Name + `"`}
	case err != nil:
		return Check{Result: OK, Subject: subject, Finding: "it answered the hub's last probe"}
	default:
		return Check{Result: OK, Subject: subject, Finding: "it answers through the hub, with Kubernetes " + info.GitVersion}
	}
}
