package credentials

import (
	"time"

	"k8s.io/klog/v2"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

const (
	// youth is how long after its record an identity may exist although the cloud denies it.
	youth = 5 * time.Second
	// lastResort is how often revoking may fail for a request whose finalizer was removed by hand. That
	// takes about an hour.
	lastResort = 22
)

// revoke removes the identity from the cloud. Its Secret and its record go after that.
func (t *tending) revoke() error {
	r := t.record
	t.aimAt(revoking)
	return t.try(requestv1.DeprovisionFailure, func() error {
		changes := &cloud.Changes{}
		err := revokeWith(t.pass, changes, t.session, r)
		if err == nil && r.Method.makesIdentity() && len(changes.Listed) == 0 && t.now.Sub(r.CreationTimestamp.Time) < youth {
			return &cloud.Error{Call: "revoking", Message: "the cloud may not show the new identity yet", Passing: true}
		}
		if err != nil {
			if _, exists := t.requests.Get(t.pass, r.Request.in(t.key.workspace)); exists || t.attempt.retry.failures < lastResort {
				return err
			}
			klog.ErrorS(err, "Leaving an identity in the cloud, since its request was removed by force", "workspace", t.key.workspace, "identity", r.Identity.Name)
		}
		r.Revoked = true
		return t.save()
	})
}

// revokeWith makes or lists the changes that remove a record's identity.
func revokeWith(pass *reconcile.Pass, changes *cloud.Changes, s *session, r *record) error {
	switch {
	case !r.Method.makesIdentity():
		return nil
	case s.clientErr != nil:
		return s.clientErr
	case r.Method == byKey:
		return s.client.Revoke(pass, changes, r.inCloud())
	}
	federator := s.client.(cloud.Federator)
	err := federator.RemoveRole(pass, changes, r.Identity)
	for _, issuer := range r.Issuers {
		if err == nil {
			err = federator.Distrust(pass, changes, r.Identity, issuer)
		}
	}
	return err
}

// revocationFailure returns why a record's identity could not be revoked, or "".
func (f *Feature) revocationFailure(pass *reconcile.Pass, workspace string, r *record) string {
	if r.Revoked {
		unwritten, _ := f.unwritten.Get(pass, r.slot(workspace))
		return unwritten
	}
	if tried, _ := f.attempts.Get(pass, r.key(workspace)); tried.goal == revoking {
		return tried.trouble.message
	}
	return ""
}
