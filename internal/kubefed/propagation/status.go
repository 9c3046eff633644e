package propagation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/typeconfigs"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

const (
	// statusDelay is how long a change waits for others, so that they make one write.
	statusDelay = 250 * time.Millisecond
	// statusPatience is how long a status waits for copies that are on their way, for which KubeFed has no code.
	statusPatience = 5 * time.Second
	// burstPatience is how long it waits while any copies of its type are being sent, which its write would slow.
	burstPatience = 10 * time.Second
)

// keepStatus writes the status of any part of a federated object.
func (p *Propagation) keepStatus(pass *reconcile.Pass, at reconcile.Address) error {
	t, isFederated := p.types.Of(pass, at.Workspace, at.Resource.GroupResource())
	if !isFederated {
		return nil
	}
	since, waiting := p.waiting.Peek(at)
	if !waiting {
		since = time.Now()
	}
	waited := time.Since(since)
	if waited < statusDelay || waited < burstPatience && p.isSending(p.runtime.View(pass), at.Workspace, t.Type) {
		p.waiting.Put(pass, at, since)
		pass.RunAgainAfter(max(statusDelay, waited/2))
		return nil
	}

	part := t.Parts()[slices.IndexFunc(t.Parts(), func(kind kinds.Resource) bool { return stored.At(kind) == at.Resource })]
	table := stored.Table[*kinds.Part](p.runtime, part)
	object, exists := table.Get(pass, at.Key)
	if !exists {
		return nil
	}
	status, passing := p.statusOf(pass, t, part, at, object)
	if equality.Semantic.DeepEqual(status, object.Status) {
		return nil
	}
	if passing && waited < statusPatience {
		p.waiting.Put(pass, at, since)
		pass.RunAgainAt(since.Add(statusPatience))
		return nil
	}
	if err := pass.Confirm(at.Workspace); err != nil {
		p.waiting.Put(pass, at, since)
		return err
	}
	if err := p.warnOfPlainObject(pass, t.Type, part, at.Key, object, status); err != nil {
		return err
	}
	updated := *object
	updated.Status = status
	_, err := table.UpdateStatus(pass, at.Workspace, &updated)
	return err
}

func (p *Propagation) isSending(view *reconcile.Pass, workspace string, t kinds.Type) bool {
	s, _ := p.settings.Get(view, workspace)
	return slices.ContainsFunc(s.clusters, func(cluster federated.Cluster) bool {
		m, _ := p.members.Get(view, clusterKey(workspace, cluster.Name))
		return m.Reachable && p.delivery.UnderWay(view, sourceOf(workspace, t), cluster.Name)
	})
}

// statusOf returns a part's status, and whether all that it lacks is on its way.
func (p *Propagation) statusOf(pass *reconcile.Pass, t typeconfigs.Type, part kinds.Resource, at reconcile.Address, object *kinds.Part) (kinds.PropagationStatus, bool) {
	status := kinds.PropagationStatus{ObservedGeneration: object.Generation}
	if part != t.Template {
		status.Conditions = kinds.Timed(object.Status.Conditions, p.match(pass, t.Type, at.Key))
		return status, false
	}
	in, resolved := p.intents.Get(pass, at)
	s, _ := p.settings.Get(pass, at.Workspace)
	if !resolved || in.uid != object.UID || in.generation != object.Generation {
		return object.Status, false
	}
	var trouble []string
	lasting := in.reason != "" && in.reason != awaitingSchedule && in.reason != beingDeleted
	for _, o := range p.outcomes(pass, at.Workspace, s, in) {
		if s.withStatus && t.CollectsStatus && o.live != nil {
			o.RemoteStatus, _ = o.live.Content["status"].(map[string]any)
		}
		if o.Status != "" {
			trouble, lasting = append(trouble, "cluster "+o.Name+": "+o.Message), lasting || !o.passing
		}
		status.Clusters = append(status.Clusters, o.ClusterStatus)
	}
	condition := kinds.NewCondition(kinds.Propagation, in.reason == "" && len(trouble) == 0, in.reason, in.message)
	switch {
	case in.reason == beingDeleted:
		condition.Message += "; it waits for the hub to write the ledger of cluster " + strings.Join(p.unrecorded(pass, at.Workspace, in), ", ")
	case in.reason != "":
	case len(trouble) > 1:
		condition.Reason, condition.Message = "CheckClusters", fmt.Sprintf("%s; and %d more", trouble[0], len(trouble)-1)
	case len(trouble) == 1:
		condition.Reason, condition.Message = "CheckClusters", trouble[0]
	case len(in.selected) == 0:
		condition.Message = whyNowhere(in)
	}
	status.Conditions = kinds.Timed(object.Status.Conditions, condition)
	return status, condition.Reason != "" && !lasting
}

// whyNowhere is for an object that has no mistake, and no cluster.
func whyNowhere(in intent) string {
	switch {
	case in.Type.Legacy() && in.Placement.Clusters == nil:
		return "there is no " + in.Type.Placement.Kind + " of its name"
	case in.FollowsNamespace():
		return "no joined cluster is in both its placement and its namespace's"
	default:
		return "its placement selects no joined cluster"
	}
}
