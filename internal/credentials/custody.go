package credentials

import (
	"slices"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// rootOf returns the key of an account's root Secret, if it has one.
func rootOf(workspace string, spec credentialsv1.CloudAccountSpec) []store.Key {
	if spec.SecretRef == nil {
		return nil
	}
	return []store.Key{{Workspace: workspace, Namespace: spec.SecretRef.Namespace, Name: spec.SecretRef.Name}}
}

func placedSecret(_ seat, b bid) []store.Key {
	if b.seat.cluster == "" {
		return nil
	}
	return []store.Key{b.slot.secret}
}

func secretInWorkspace(at slot) (store.Key, bool) { return at.secret, at.cluster == "" }

// deriveCustody says how one of the workspace's Secrets may travel. A root never does, for as long as an
// account or an identity needs it. One that the hub made stays if members get their own under that name, and
// otherwise goes as it is now, since an earlier key may have been deleted.
func (f *Feature) deriveCustody(pass *reconcile.Pass, key store.Key) error {
	subject := delivery.Subject{Workspace: key.Workspace, Object: slot{secret: key}.copy().Object}
	if f.accountsByRoot.Has(pass, key) || f.records.byRoot.Has(pass, key) {
		f.delivery.Custodies.Put(pass, subject, delivery.Custody{Retained: "it holds a cloud account's root credentials"})
		return nil
	}
	if secret, exists := f.secrets.Get(pass, key); exists && f.makerOf(pass, key, secret) == nil {
		return nil
	}
	var requests []string
	for _, at := range f.placedBids.Keys(pass, key) {
		requests = append(requests, at.request.Local())
	}
	var custody delivery.Custody
	if len(requests) > 0 {
		custody = delivery.Custody{Retained: "each cluster gets its own credentials from credentialsrequest " + slices.Min(requests), Routine: true}
	}
	f.delivery.Custodies.Put(pass, subject, custody)
	return nil
}
