package delivery

import (
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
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
	want Want
	// last is the observation of the run before.
	last    Observation
	history history
	member  member.Member
	// query is the one under which the copy is watched.
	query member.Query
	// usable is set once the object is seen on the member, whoever made it, and is not being deleted.
	usable bool
}

// send makes one copy match what is wanted, and publishes what it saw.
func (e *Engine) send(pass *reconcile.Pass, c Copy) error {
	wants := e.wantsOf.List(pass, c)
	if len(wants) == 0 {
		return nil
	}
	s := &sending{Engine: e, pass: pass, copy: c, want: oldest(wants)}
	s.last, _ = e.observations.Peek(c)
	s.history, _ = e.histories.Peek(c)

	observation, err := s.deliver(wants)
	if err != nil {
		observation, err = s.failed(err)
	}
	if observation.State != Unknown {
		observation.Hash = s.want.Hash()
	}
	e.observations.Put(pass, c, observation)
	e.histories.Put(pass, c, s.history)
	if c.Object.IsNamespace() {
		e.usable.Put(pass, c, s.usable)
	}
	return err
}

// oldest returns the want that decides a copy's content.
func oldest(wants map[WantKey]Want) Want {
	var chosen Want
	var chosenKey WantKey
	for key, want := range wants {
		if chosenKey.Source == "" || want.Since.Before(chosen.Since) || want.Since.Equal(chosen.Since) && key.Source < chosenKey.Source {
			chosen, chosenKey = want, key
		}
	}
	return chosen
}

func (s *sending) deliver(wants map[WantKey]Want) (Observation, error) {
	if s.want.Manifest == nil {
		return refused("cannot be delivered: %s", clip(s.want.Problem)), nil
	}
	if s.member, _ = s.members.Get(s.pass, s.copy.Cluster); !s.member.Reachable {
		return s.unseen(member.ErrUnsynced), nil
	}
	if s.cameFromMember() {
		return Observation{State: Delivered, Notes: []string{"came from that cluster, and is not sent back"}}, nil
	}
	if !s.isRecorded(wants) {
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

// cameFromMember reports whether the member is a workspace that the object has come through.
func (s *sending) cameFromMember() bool {
	origins := strings.Split(s.want.Manifest.Annotation(stamp.OriginsAnnotation), ",")
	return !s.copy.Object.IsNamespace() && slices.Contains(origins, s.member.ID)
}

// isRecorded reports whether the ledger has what it takes to find the copy, and to know its policy,
// after everything that wants it has gone.
func (s *sending) isRecorded(wants map[WantKey]Want) bool {
	s.query, _ = s.recorded.kinds.Get(s.pass, kindOn{s.copy.Cluster, s.copy.Object.GroupKind})
	claims, _ := s.recorded.claims.Get(s.pass, site{s.copy.Cluster, s.copy.Object.Home()})
	return s.query.Kind == s.want.Kind && slices.ContainsFunc(claims, func(claim fleetv1.LedgerClaim) bool {
		_, wanted := wants[WantKey{Copy: s.copy, Source: claim.Source}]
		return wanted
	})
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
	switch {
	case errors.Is(why, member.ErrNotServed):
		return refused("cannot be delivered: that cluster does not serve %s in %s", s.want.Kind.Resource, s.want.Kind.GroupVersion())
	case apierrors.IsForbidden(why):
		return refused("cannot be delivered, because the hub may not watch %s there: %s", s.want.Kind.Resource, clip(why.Error()))
	}
	observation := Observation{State: Unknown, Message: "cannot be seen there now: " + clip(why.Error())}
	if s.last.State == Delivered || s.last.State == Unknown {
		observation.Hash = s.last.Hash
	}
	return observation
}

// failed reports a request that failed, and decides when to try again.
func (s *sending) failed(err error) (Observation, error) {
	if errors.Is(err, reconcile.ErrStale) {
		return pending("is being sent"), err
	}
	failure := explain(s.copy.Object.GroupKind, err)
	observation := Observation{State: failure.state, Message: failure.message}
	if failure.lasting {
		s.pass.RunAgainAfter(lastingRetry)
		return observation, reconcile.Stall(err)
	}
	return observation, reconcile.Quiet(err)
}

func (s *sending) client() client {
	return client{s.pass, s.member, s.want.Kind, s.copy.Object.Namespace}
}
