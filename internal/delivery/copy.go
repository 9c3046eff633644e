package delivery

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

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
