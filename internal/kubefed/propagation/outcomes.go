package propagation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// outcome is what has become of an object on one cluster, in KubeFed's terms.
type outcome struct {
	kinds.ClusterStatus

	// passing is set if only time is needed.
	passing bool
	// live is the copy, if it can be seen.
	live  *member.Object
	notes []string
}

// outcomes returns one for each cluster that should have a copy, or has one that should go.
func (p *Propagation) outcomes(pass *reconcile.Pass, workspace string, s settings, in intent) (all []outcome) {
	for _, cluster := range s.clusters {
		key := in.wantKey(workspace, cluster.Name)
		o := outcome{}
		if slices.Contains(in.selected, cluster.Name) || in.reason == "" && slices.Contains(in.held, cluster.Name) {
			want := p.delivery.Want(pass, key)
			m, _ := p.members.Get(pass, key.Copy.Cluster)
			o = judge(want, p.delivery.Observation(pass, key.Copy).For(key, want), m, p.delivery.Live(pass, key.Copy))
		} else if left, is := p.delivery.Leftover(pass, key.Copy); is && slices.Contains(left.Sources, key.Source) && left.Fate != delivery.Protect {
			o.Status, o.Message, o.passing = "WaitingForRemoval", left.Message, left.Fate == delivery.Delete && !left.Stuck
			if left.Stuck {
				o.Status = "DeletionFailed"
			}
		} else {
			continue
		}
		if o.Name = cluster.Name; o.Message != "" {
			o.Message = in.object().String() + " " + o.Message
		}
		all = append(all, o)
	}
	return all
}

// judge gives an observation the code that KubeFed had for it.
func judge(want delivery.Want, seen delivery.Observation, m member.Member, live *member.Object) outcome {
	o := outcome{ClusterStatus: kinds.ClusterStatus{Message: seen.Message}, live: live, notes: seen.Notes}
	operation := "Update"
	if live == nil {
		operation = "Creation"
	}
	switch {
	case strings.HasPrefix(want.Problem, overridesProblem):
		o.Status = "ApplyOverridesFailed"
	case want.Problem != "":
		o.Status = "ComputeResourceFailed"
	case !m.Reachable:
		o.Status, o.Message, o.passing = "ClusterNotReady", "waits for the cluster: "+cmp.Or(m.Problem, "the hub is connecting"), m.Problem == ""
	case seen.State == delivery.Delivered:
	case seen.State == delivery.Conflict:
		o.Status, o.Message = "AlreadyExists", strings.Replace(seen.Message, "conflictPolicy: Adopt", "syncController.adoptResources: Enabled in the KubeFedConfig", 1)
	case seen.State == delivery.Held && strings.Contains(seen.Message, stamp.FederatedLabel):
		o.Status = "ManagedLabelFalse"
	case seen.State == delivery.Unknown:
		o.Status, o.passing = "RetrievalFailed", true
	case seen.State == delivery.Pending:
		o.Status, o.passing = operation+"TimedOut", true
	default:
		o.Status = operation + "Failed"
	}
	return o
}
