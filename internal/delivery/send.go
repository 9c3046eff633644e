package delivery

import (
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// lastingRetry is how long a refusal that no retry should cure waits for one all the same, since an
// upgrade of the member cannot be watched.
const lastingRetry = 15 * time.Minute

// sending is one run of the sender for one copy.
type sending struct {
	*Engine
	pass *reconcile.Pass
	copy Copy
	// bid is the one that decides.
	bid
	// last is the observation of the run before.
	last    Observation
	history history
	member  member.Member
	// query is the one under which the copy is watched.
	query member.Query
	// live is the copy as the member last showed it, if it has one.
	live *member.Object
	// usable is set once the object is seen on the member, whoever made it, and is not being deleted.
	usable bool
	// stuck is set if the copy waits for something that may take any time.
	stuck bool
}

// send makes one copy match what is wanted, and publishes what it saw.
func (e *Engine) send(pass *reconcile.Pass, id copyID) error {
	c := id.copy()
	e.board.wantsChanged.Track(pass, c)
	known := e.board.peek(c)
	if len(known.wants) == 0 {
		e.board.setSighting(c, nil)
		return nil
	}
	bids := e.rank(pass, known.wantsFor(c))
	lost := losers(bids)
	if len(lost) > 0 {
		// One edit reaches two sources' wants at different moments.
		if err := pass.Settle(c.Cluster.Workspace); err != nil {
			return err
		}
	}
	seen := known.sighting()
	s := &sending{Engine: e, pass: pass, copy: c, bid: bids[0], last: seen.Observation, history: seen.history}
	observation, err := s.deliver(bids)
	if !errors.Is(err, reconcile.ErrStale) {
		seen.Observation, err = s.conclude(observation, err)
		seen.outranked, seen.progress = lost, progress{contents: known.contents(), done: s.isDone(seen.Observation), usable: s.usable}
	}
	if seen.history = s.history; pass.Doubt() == nil {
		e.board.setSighting(c, &seen)
	}
	return err
}

// conclude completes what deliver returned.
func (s *sending) conclude(observation Observation, err error) (Observation, error) {
	if err != nil {
		observation, err = s.failed(err)
	}
	if s.live != nil {
		observation = s.judge(observation, s.live)
	}
	if observation.State != Unknown {
		observation.Hash, observation.Version = s.want.Hash(), s.want.Version
	}
	observation.Source = s.key.Source
	return observation, err
}

func (s *sending) deliver(bids []bid) (Observation, error) {
	s.member, _ = s.members.Get(s.pass, s.copy.Cluster)
	switch {
	case !s.member.Reachable:
		return s.unseen(member.ErrUnsynced), nil
	case s.want.Manifest == nil:
		return s.watchOnly(), nil
	case !s.member.Scope.Has(s.copy.Object.Home()):
		return s.outOfScope(), nil
	case s.member.Scope != nil && s.copy.Object.IsNamespace():
		return s.providedNamespace(), nil
	case s.cameFromMember():
		return Observation{State: Delivered, Healthy: true, Notes: []string{"came from that cluster, and is not sent back"}}, nil
	case !s.isRecorded(bids):
		return s.awaitingLedger(), nil
	}
	live, err := s.objects.Get(s.pass, s.copy.under(s.query))
	switch {
	case err != nil:
		return s.unseen(err), nil
	case live == nil:
		return s.absent()
	default:
		return s.present(live)
	}
}

// watchOnly observes a copy that is to stay as it is.
func (s *sending) watchOnly() Observation {
	s.usable, s.stuck = true, true
	if live := s.Live(s.pass, s.copy); live != nil && live.DeletionTimestamp == nil {
		s.live = live
	}
	return pending("is held as it is")
}

// cameFromMember reports whether the member is a workspace that the object has come through.
func (s *sending) cameFromMember() bool {
	origins := strings.Split(s.want.Manifest.Annotation(stamp.OriginsAnnotation), ",")
	return !s.copy.Object.IsNamespace() && slices.Contains(origins, s.member.ID)
}

// awaitingLedger is the observation of a copy that the ledger does not cover yet, and tells what stands in the way.
func (s *sending) awaitingLedger() Observation {
	if err := s.objects.Known(s.pass, s.copiesQuery(s.copy.Cluster, s.want.Kind)); err != nil && !errors.Is(err, member.ErrUnsynced) {
		return s.unseen(err)
	}
	if failure, failed := s.unwritten.Get(s.pass, s.copy.Cluster); failed {
		return refused("cannot be delivered, because the hub cannot write the cluster's ledger: %s", failure)
	}
	return pending("waits for the cluster's ledger to be written")
}

// unseen is the observation of a copy whose kind the hub cannot read on the member.
func (s *sending) unseen(why error) Observation {
	if errors.Is(why, member.ErrNotServed) {
		return s.unserved()
	}
	return s.cannotWatch(s.want.Kind.Resource, why)
}

func (s *sending) cannotWatch(resource string, why error) Observation {
	if apierrors.IsForbidden(why) {
		return refused("cannot be delivered, because the hub may not watch %s there: %s", resource, clip(why.Error()))
	}
	s.stuck = !errors.Is(why, member.ErrUnsynced)
	observation := Observation{State: Unknown, Message: "cannot be seen there now: " + clip(why.Error())}
	if s.last.State == Delivered || s.last.State == Unknown {
		observation.Hash, observation.Version = s.last.Hash, s.last.Version
	}
	return observation
}

// withheld returns the observation of a copy that needs a write and must not get it now, or one with no
// State. what says what is not done, as in "is not updated". live is nil for a copy that is absent.
func (s *sending) withheld(what string, live *member.Object) (Observation, error) {
	why, unknown := s.heldBecause(s.pass, s.copy, live)
	// The suspension, or an older source's want, may have been written before this content and still be on its way.
	if err := s.pass.Settle(s.copy.Cluster.Workspace); err != nil {
		return Observation{}, err
	}
	switch {
	case why != "":
		return Observation{State: Held, Message: what + ", because " + why}, nil
	case s.order.Suspend:
		return Observation{State: Suspended, Message: what + ", because " + s.order.Name + " is suspended"}, nil
	case unknown != nil:
		return s.cannotWatch("namespaces", unknown), nil
	case s.obstacle().State != "":
		return s.obstacle(), nil
	case s.history.hash == s.want.Hash():
		// A repair waits for nothing.
		return Observation{}, nil
	}
	if awaited := s.awaitedStep(live == nil); awaited != "" {
		return pending("%s", awaited), nil
	}
	return Observation{}, nil
}

// failed reports a request that failed, and decides when to try again.
func (s *sending) failed(err error) (Observation, error) {
	failure := explain(s.copy.Object.GroupKind, err)
	observation := Observation{State: failure.state, Message: failure.message}
	// A member that fails one copy again and again, as behind a webhook that hangs, still gets the others.
	s.stuck = !apierrors.IsConflict(err) && s.last.Message == failure.message
	if failure.lasting {
		s.pass.RunAgainAfter(lastingRetry)
		return observation, reconcile.Stall(err)
	}
	return observation, reconcile.Quiet(err)
}

func (s *sending) client() client {
	return client{ctx: s.pass, member: s.member, kind: s.want.Kind, namespace: s.copy.Object.Namespace, mark: s.runtime.Store().Mark}
}
