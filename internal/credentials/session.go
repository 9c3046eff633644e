package credentials

import (
	"fmt"

	"golang.org/x/time/rate"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// checksPerSecond limits an account's periodic checks.
const checksPerSecond = 2

// session is an account's root credentials, ready for use. It lasts until they or the endpoints change.
type session struct {
	// fingerprint identifies both. It is empty if there is no root Secret.
	fingerprint string
	// client is nil on a platform that the hub never calls, and if there is a clientErr.
	client    cloud.Client
	clientErr error
	// passthrough is the Secret that hands the credentials on.
	passthrough    cloud.Secret
	passthroughErr error
	checks         *rate.Limiter
}

// openSession returns the session of an account, which is the previous one if that still holds.
func (f *Feature) openSession(pass *reconcile.Pass, account store.Key, spec credentialsv1.CloudAccountSpec, previous *session) *session {
	if spec.SecretRef == nil {
		return failedSession(fmt.Errorf("cloudaccount %s has no secretRef", account.Name))
	}
	key := rootOf(account.Workspace, spec)[0]
	root, exists := f.secrets.Get(pass, key)
	if !exists {
		return failedSession(fmt.Errorf("the root secret %s of cloudaccount %s does not exist", key.Local(), account.Name))
	}
	s := &session{
		fingerprint: digest(key.Local(), root.Data, spec.Endpoints, spec.Region, spec.InfrastructureName),
		checks:      rate.NewLimiter(checksPerSecond, 1),
	}
	if previous != nil && previous.fingerprint == s.fingerprint {
		return previous
	}
	unusable := func(err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("the root secret %s of cloudaccount %s is unusable: %w", key.Local(), account.Name, err)
	}
	platform, given := platformNamed(spec.Platform), cloud.Account{CloudAccountSpec: spec, Root: root.Data, HTTP: f.http}
	var err error
	if platform.Passthrough != nil {
		s.passthrough, err = platform.Passthrough(given)
		s.passthroughErr = unusable(err)
	}
	if platform.Connect != nil {
		s.client, err = platform.Connect(given)
		s.clientErr = unusable(err)
	}
	return s
}

func failedSession(err error) *session { return &session{clientErr: err, passthroughErr: err} }

// sessionFor returns the session in which a record's identity was made: that of its account, or one from
// what the record remembers, if the account is gone or has given up its root Secret.
func (f *Feature) sessionFor(pass *reconcile.Pass, workspace string, r *record) *session {
	key := store.Key{Workspace: workspace, Name: r.Account}
	t, _ := f.terms.Get(pass, key)
	if s, ok := f.sessions.Get(pass, key); ok && t.spec.Platform == r.Access.Platform && t.spec.SecretRef != nil {
		return s
	}
	return f.openSession(pass, key, r.Access, nil)
}
