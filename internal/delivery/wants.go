package delivery

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/store"
)

// ObjectID names an object, in a workspace or on a member.
type ObjectID struct {
	schema.GroupKind
	Namespace, Name string
}

// NamespaceID returns the ID of a namespace.
func NamespaceID(name string) ObjectID {
	return ObjectID{GroupKind: schema.GroupKind{Kind: "Namespace"}, Name: name}
}

// String returns the ID as messages show it: deployment shop/web.
func (o ObjectID) String() string {
	return strings.ToLower(o.Kind) + " " + store.Key{Namespace: o.Namespace, Name: o.Name}.Local()
}

// IsNamespace reports whether the object is a namespace.
func (o ObjectID) IsNamespace() bool { return o == NamespaceID(o.Name) }

// Home returns the namespace that the object is in, or that it is.
func (o ObjectID) Home() string {
	if o.IsNamespace() {
		return o.Name
	}
	return o.Namespace
}

// Copy names one object on one member.
type Copy struct {
	// Cluster is the key of the member's Cluster, in the workspace that makes the copy.
	Cluster store.Key
	Object  ObjectID
}

func (c Copy) String() string { return c.Object.String() + " on " + c.Cluster.String() }

// Source names the object that asks for copies.
type Source struct {
	Workspace string
	UID       types.UID
}

// Order is what a source asks for as a whole. It should last until PolicyRecorded is true, with no
// clusters once the source is being deleted.
type Order struct {
	Namespace string
	// Resources are the objects that the source may want, each with its API group. Nil is all.
	Resources []fleetv1.ResourceSelector
	// Clusters are the names of those that it wants them on, sorted.
	Clusters       []string
	DeletionPolicy fleetv1.DeletionPolicy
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

// WantKey names one source's want of one copy.
type WantKey struct {
	Copy   Copy
	Source types.UID
}

// Want is the content that a copy should have.
type Want struct {
	Kind member.Kind
	// Manifest is nil if the content could not be made. What the member has is then held, and Problem says why.
	Manifest *manifest.Manifest
	Problem  string
	// Since is the earliest time at which the copy can have been wanted.
	Since time.Time
}

// Hash returns the hash that an Observation of this content has.
func (w Want) Hash() string {
	if w.Manifest == nil {
		return ""
	}
	return w.Manifest.Hash
}

// Selects reports whether any of the selectors matches an object. No selectors match every object.
func Selects(selectors []fleetv1.ResourceSelector, object ObjectID, set labels.Set) bool {
	return len(selectors) == 0 || slices.ContainsFunc(selectors, func(selector fleetv1.ResourceSelector) bool {
		return Matches(selector, object, set)
	})
}

// Matches reports whether a selector whose API group is resolved matches an object.
func Matches(selector fleetv1.ResourceSelector, object ObjectID, set labels.Set) bool {
	if selector.Kind != object.Kind || selector.APIGroup == nil || *selector.APIGroup != object.Group {
		return false
	}
	if selector.LabelSelector == nil {
		return selector.Name == "" || selector.Name == object.Name
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector.LabelSelector)
	return err == nil && parsed.Matches(set)
}
