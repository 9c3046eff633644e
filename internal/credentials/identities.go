package credentials

import (
	"cmp"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// patience is how many times in a row a failure that should pass goes unreported.
const patience = 6

// attempt is how work on an identity has gone since the hub started.
type attempt struct {
	// goal is the digest of the plan that it worked for, or revoking. A change of inputs ends a back-off.
	goal, inputs string
	trouble      trouble
	retry        retry
	check        schedule
	// checking is set from when a check is due until it has been made.
	checking bool
}

const revoking = "revoking"

// tending is one run for one identity.
type tending struct {
	*Feature
	pass *reconcile.Pass
	key  identityKey
	plan plan
	// record is the run's own copy of stored, which is nil before the first save.
	record, stored *record
	session        *session
	attempt        attempt
	now            time.Time
}

// tend brings one identity in the cloud to what is wanted. At rest it calls nothing and writes nothing.
func (f *Feature) tend(pass *reconcile.Pass, key identityKey) error {
	t := &tending{Feature: f, pass: pass, key: key, now: time.Now().UTC()}
	t.attempt, _ = f.attempts.Peek(key)
	t.stored, _ = f.records.Get(pass, key.stored())
	for _, p := range f.plansFor.List(pass, key) {
		t.plan = p
	}
	work := t.provide
	switch {
	case t.stored == nil && !t.plan.active(), t.stored != nil && t.stored.Revoked:
		return nil
	case t.stored == nil:
	case f.fateOf(pass, key.workspace, t.stored) == revoke:
		work = t.revoke
	case !t.plan.active():
		return nil
	}
	t.record = recordFor(t.plan, t.stored, t.now)
	t.session = f.sessionFor(pass, key.workspace, t.record)
	err := work()
	f.attempts.Put(pass, key, t.attempt)
	if !f.runtime.Store().HasWorkspace(key.workspace) {
		return nil
	}
	return err
}

// recordFor returns a copy of a stored record, or a new one, with what an active plan says of it.
func recordFor(p plan, stored *record, now time.Time) *record {
	r := record{ObjectMeta: metav1.ObjectMeta{Name: p.identity.Owner, CreationTimestamp: metav1.NewTime(now)}}
	if stored != nil {
		if r = *stored; p.identity.Owner != r.Name {
			return &r
		}
	}
	spec, name := p.terms.spec, cmp.Or(r.Identity.Name, p.identity.Name)
	r.Request, r.Secret, r.Cluster, r.Member = nameOf(p.seat.request), nameOf(p.slot.secret), p.seat.cluster, p.member
	r.Method, r.Account, r.Identity = p.method, p.account, p.identity
	r.Access = credentialsv1.CloudAccountSpec{Platform: spec.Platform, SecretRef: spec.SecretRef, Region: spec.Region, Endpoints: spec.Endpoints}
	r.Identity.Name = name
	return &r
}

// save stores the run's record, if it has changed.
func (t *tending) save() error {
	if t.stored != nil && digest(t.stored) == digest(t.record) {
		return nil
	}
	if err := t.records.save(t.pass, t.key.workspace, t.record); err != nil {
		return err
	}
	t.stored = new(*t.record)
	return nil
}

// provide makes the identity, keeps it current and rotates its keys.
func (t *tending) provide() error {
	t.aimAt(t.plan.digest, t.plan.rotation)
	if noted, err := t.noteSightings(); noted || err != nil {
		// The write brings another run.
		return err
	}
	r := t.record
	grant := r.Granted != t.plan.digest || t.attempt.retry.failures > 0
	if t.session.client != nil && t.session.clientErr == nil && r.Method != byToken {
		grant = t.isCheckDue() || grant || r.Root != t.session.fingerprint
	}
	keys := r.Method == byKey && (t.needsKey() || r.Next != nil || t.isOldKeyDue())
	if !keys && (!grant || r.Method != byRoot && r.Granted == t.plan.digest && t.session.clientErr != nil) {
		// Without the root Secret, what is current stays unchecked.
		t.attempt.trouble, t.attempt.retry = trouble{}, retry{}
		return nil
	}
	return t.try(requestv1.ProvisionFailure, func() error {
		if grant {
			if err := t.grant(); err != nil {
				return err
			}
		}
		if r.Method == byKey {
			return t.tendKeys()
		}
		return nil
	})
}

// aimAt forgets the failures of work that had another goal, or other inputs.
func (t *tending) aimAt(goal string, inputs ...any) {
	current := digest(t.session.fingerprint, inputs)
	if t.attempt.goal != goal || t.attempt.inputs != current {
		t.attempt = attempt{goal: goal, inputs: current, check: t.attempt.check}
	}
}

func (t *tending) isCheckDue() bool {
	if _, simulates := t.session.client.(cloud.Simulator); t.record.Method == byRoot && !simulates {
		return false
	}
	every := defaultCheckEvery
	if set := t.plan.terms.spec.CheckEvery; set != nil {
		every = set.Duration
	}
	var due bool
	t.attempt.check, due = t.attempt.check.advance(t.key.owner, every, t.session.checks, t.now)
	t.pass.RunAgainAt(t.attempt.check.at)
	t.attempt.checking = t.attempt.checking || due
	return t.attempt.checking
}

// try does work in the cloud, unless it failed a moment ago, and notes how it went.
func (t *tending) try(condition string, work func() error) error {
	if t.now.Before(t.attempt.retry.at) {
		t.pass.RunAgainAt(t.attempt.retry.at)
		return nil
	}
	if err := t.pass.Confirm(t.key.workspace); err != nil {
		return err
	}
	err := work()
	switch {
	case err == nil:
		t.attempt.trouble, t.attempt.retry, t.attempt.checking = trouble{}, retry{}, false
		return nil
	case errors.Is(err, errUnsaved), errors.Is(err, reconcile.ErrStale), t.pass.Err() != nil:
		return err
	case errors.Is(err, errInsufficient):
		condition = requestv1.InsufficientCloudCreds
	}
	t.attempt.retry = t.attempt.retry.next(time.Now())
	if !cloud.IsPassing(err) || t.attempt.retry.failures > patience {
		t.attempt.trouble = trouble{condition, err.Error()}
	}
	t.pass.RunAgainAt(t.attempt.retry.at)
	return nil
}

// changes returns the way to change the cloud. The record is stored first, so whatever a change makes is found again.
func (t *tending) changes() *cloud.Changes {
	return &cloud.Changes{Before: func() error {
		// Without a record, nothing has kept the request from going while the cloud was read.
		if t.stored == nil {
			if err := t.pass.Confirm(t.key.workspace); err != nil {
				return err
			}
		}
		if t.record.Granted != t.plan.digest {
			// From here on the cloud may match neither the old plan nor the new.
			t.record.Granted = ""
		}
		return t.save()
	}}
}
