package credentials

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// seat is one request on one member, or in its workspace if cluster is empty.
type seat struct {
	request store.Key
	cluster string
}

func (s seat) workspace() string { return s.request.Workspace }

// slot is one Secret on one member, or in the workspace if cluster is empty. One seat at a time fills it.
type slot struct {
	secret  store.Key
	cluster string
}

func (s slot) workspace() string { return s.secret.Workspace }

// bid is a seat's claim to a slot, with all of the request that matters but its status.
type bid struct {
	seat       seat
	slot       slot
	age        age
	generation int64
	spec       requestv1.CredentialsRequestSpec
	// rotation is the value of the annotation that asks for one.
	rotation            string
	finalizer, deleting bool
	// sources are the Placements that select the request for the member, sorted.
	sources []types.UID
	// account serves the seat. If it is empty, unserved says why.
	account, unserved string
}

func contestedSlot(_ seat, b bid) []slot {
	if b.account == "" {
		return nil
	}
	return []slot{b.slot}
}

func (f *Feature) deriveBids(pass *reconcile.Pass, key store.Key) error {
	if request, ok := f.requests.Get(pass, key); ok {
		for _, b := range f.bidsOf(pass, key, request) {
			f.bids.Put(pass, b.seat, b)
		}
	}
	return nil
}

// bidsOf returns the bids of a request, which need not be stored, in no order.
func (f *Feature) bidsOf(pass *reconcile.Pass, key store.Key, request *requestv1.CredentialsRequest) []bid {
	common := bid{
		age:        age{created: request.CreationTimestamp.UTC()},
		generation: request.Generation,
		spec:       request.Spec,
		rotation:   request.Annotations[credentialsv1.RotateAnnotation],
		finalizer:  slices.Contains(request.Finalizers, requestv1.Finalizer),
		deleting:   request.DeletionTimestamp != nil,
	}
	if object := pass.Object(f.requests.Resource(), key); object != nil {
		common.age.revision = object.Created()
	}
	sources := map[string][]types.UID{"": nil}
	subject := delivery.Subject{Workspace: key.Workspace, Object: delivery.ObjectID{GroupKind: requestv1.RequestKind.GroupKind(), Namespace: key.Namespace, Name: key.Name}}
	for selected, selection := range f.delivery.SelectionsOf(pass, subject) {
		for _, cluster := range selection.Clusters {
			sources[cluster] = append(sources[cluster], selected.Source.UID)
		}
	}
	platform := platformOf(request.Spec)
	secret := store.Key{Workspace: key.Workspace, Namespace: request.Spec.SecretRef.Namespace, Name: request.Spec.SecretRef.Name}
	var bids []bid
	for cluster, uids := range sources {
		b := common
		b.seat, b.slot, b.sources = seat{key, cluster}, slot{secret, cluster}, slices.Sorted(slices.Values(uids))
		accounts := f.accountsFor(pass, key.Workspace, cluster)
		if t, ok := serving(accounts, platform); ok {
			b.account = t.name
		} else {
			b.unserved = whyUnserved(accounts, platform)
		}
		bids = append(bids, b)
	}
	return bids
}

// serving returns the first of some accounts that is for a platform.
func serving(accounts []terms, platform credentialsv1.Platform) (terms, bool) {
	for _, t := range accounts {
		if t.spec.Platform == platform {
			return t, true
		}
	}
	return terms{}, false
}

func whyUnserved(accounts []terms, platform credentialsv1.Platform) string {
	if len(accounts) == 0 {
		return fmt.Sprintf(`no CloudAccount for %s serves it; "atoll credentials setup" makes one`, platform)
	}
	var platforms []string
	for _, t := range accounts {
		platforms = append(platforms, string(t.spec.Platform))
	}
	slices.Sort(platforms)
	return "CredentialsRequest is not for platform " + strings.Join(slices.Compact(platforms), " or ")
}

// olderRival returns the oldest other request that bids for the same slot, if it is older than the bid's.
// One that is being deleted keeps its place until it is gone.
func (f *Feature) olderRival(pass *reconcile.Pass, b bid) (store.Key, bool) {
	oldest := b
	for _, other := range f.bidsFor.List(pass, b.slot) {
		if other.seat != b.seat && other.age.compare(oldest.age) < 0 {
			oldest = other
		}
	}
	return oldest.seat.request, oldest.seat != b.seat
}
