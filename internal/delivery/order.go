package delivery

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/store"
)

// Source names the object that asks for copies.
type Source struct {
	Workspace string
	UID       types.UID
}

// Order is what a source asks for as a whole. It should last until PolicyRecorded is true, with no
// clusters once the source is being deleted.
type Order struct {
	// Name is the source as messages show it: placement shop/shop.
	Name string
	// Created decides between two sources that want one copy: the older wins. Revision, the store's at
	// the source's creation, decides within one second.
	Created  time.Time
	Revision int64

	// Namespace holds the source's objects. It is empty for a source that spans the workspace.
	Namespace string
	// Resources are the objects that the source selects, each with its API group. Nil is all of Namespace,
	// and nothing for a source that spans the workspace. A source may want other objects too, in any
	// namespace. The ledger then lists each of those by name.
	Resources []fleetv1.ResourceSelector
	// Clusters are the names of all on which it has wants, sorted.
	Clusters []string

	DeletionPolicy fleetv1.DeletionPolicy
	ConflictPolicy fleetv1.ConflictPolicy
	DriftPolicy    fleetv1.DriftPolicy
	// AdoptsFederated has objects with stamp.FederatedLabel adopted, whatever ConflictPolicy says.
	AdoptsFederated bool
	// Parting has the order recorded on unreachable members too. It is for one that brings a last policy for
	// copies which were sent under another source.
	Parting bool
	// Suspend stops every write on the source's behalf, pruning included. Its copies are still observed.
	Suspend bool

	// UnsureOfClusters and UnsureOfObjects say that part of the source could not be understood, so
	// that it may mean more than Clusters or Resources say. What they no longer cover is then not pruned.
	UnsureOfClusters, UnsureOfObjects bool
	// Leaving are the clusters that are being unjoined, of which there is no doubt.
	Leaving []string
	// Served are the kinds that the workspace has, each with the UID of its definition unless it is built
	// in, or nil if the source is being deleted. Objects that vanish with their definition are not pruned.
	Served map[schema.GroupKind]types.UID
}

// DefinitionAnnotation on the copy of a custom resource holds the UID of its definition in the workspace.
const DefinitionAnnotation = "fleet.atoll.dev/definition"

// lostDefinition reports whether the definition that a copy was made under is gone, even if another has its name.
func (o Order) lostDefinition(kind schema.GroupKind, live metav1.Object) bool {
	definition, served := o.Served[kind]
	return o.Served != nil && (!served || definition != "" && string(definition) != live.GetAnnotations()[DefinitionAnnotation])
}

func (o Order) covers(cluster store.Key) bool {
	_, found := slices.BinarySearch(o.Clusters, cluster.Name)
	return found
}

func (o Order) selects(object ObjectID, set labels.Set) bool {
	return inScope(o.Namespace, o.Resources, object, set)
}

// compareAge puts the older order first.
func compareAge(a, b Order) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Name, b.Name))
}
