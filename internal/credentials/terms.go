package credentials

import (
	"cmp"
	"maps"
	"slices"
	"time"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// age orders objects by their creation.
type age struct {
	created  time.Time
	revision int64
}

func (a age) compare(other age) int {
	return cmp.Or(a.created.Compare(other.created), cmp.Compare(a.revision, other.revision))
}

// terms are what requests depend on in an account. Its conditions are not, so counting failures wakes none.
type terms struct {
	name string
	age  age
	spec credentialsv1.CloudAccountSpec
	// mode is empty until a probe has found it.
	mode credentialsv1.Mode
	// root is the session's fingerprint.
	root string
	// problem says why the root Secret cannot be used in this mode, or why the probe failed.
	problem string
}

func (f *Feature) deriveTerms(pass *reconcile.Pass, key store.Key) error {
	account, ok := f.accounts.Get(pass, key)
	object := pass.Object(f.accounts.Resource(), key)
	if !ok || object == nil {
		return nil
	}
	previous, _ := f.sessions.Peek(key)
	s := f.openSession(pass, key, account.Spec, previous)
	if previous != nil && s.fingerprint == "" && previous.fingerprint == "" && s.clientErr.Error() == previous.clientErr.Error() {
		s = previous
	}
	t := terms{name: key.Name, age: age{account.CreationTimestamp.UTC(), object.Created()}, spec: account.Spec, root: s.fingerprint}
	t.mode = modeOf(account, s.fingerprint)
	if err := rootError(account.Spec, t.mode, s); err != nil {
		t.problem = err.Error()
	} else if found, _ := f.probes.Get(pass, key); t.mode == "" && found.root == s.fingerprint {
		t.problem = found.failure
	}
	f.sessions.Put(pass, key, s)
	f.terms.Put(pass, key, t)
	return nil
}

// isProbed reports whether only the cloud can tell an account's mode.
func isProbed(spec credentialsv1.CloudAccountSpec) bool {
	return spec.Mode == "" && spec.SecretRef != nil && platformNamed(spec.Platform).Connect != nil
}

// modeOf returns the mode in force. A probed mode is stored before it is used. Mint lasts until another
// root is probed, so minted keys outlive the root Secret; an unprobed root is never handed on.
func modeOf(account *credentialsv1.CloudAccount, root string) credentialsv1.Mode {
	spec, status := account.Spec, account.Status
	switch {
	case spec.Mode != "":
		return spec.Mode
	case spec.SecretRef == nil, platformNamed(spec.Platform).Passthrough == nil:
		return credentialsv1.Manual
	case !isProbed(spec):
		return credentialsv1.Passthrough
	case status.Mode == credentialsv1.Mint, root != "" && status.Probed == root:
		return status.Mode
	default:
		return ""
	}
}

func rootError(spec credentialsv1.CloudAccountSpec, mode credentialsv1.Mode, s *session) error {
	switch {
	case mode == credentialsv1.Passthrough:
		return s.passthroughErr
	case mode == credentialsv1.Mint, mode == "", spec.ManageRoles:
		return s.clientErr
	default:
		return nil
	}
}

// accountsFor returns the accounts that serve a cluster, or the workspace if that is "", oldest first.
func (f *Feature) accountsFor(pass *reconcile.Pass, workspace, cluster string) []terms {
	all := slices.SortedFunc(maps.Values(f.termsIn.List(pass, workspace)), func(a, b terms) int { return a.age.compare(b.age) })
	var set map[string]string
	if cluster != "" {
		if object, ok := f.clusters.Get(pass, store.Key{Workspace: workspace, Name: cluster}); ok {
			set = object.Labels
		}
	}
	var naming, general []terms
	for _, t := range all {
		if t.spec.Clusters == nil {
			general = append(general, t)
		} else if cluster != "" && t.spec.Clusters.Matches(cluster, set) {
			naming = append(naming, t)
		}
	}
	if len(naming) > 0 {
		return naming
	}
	return general
}
