// Package workloads gives the objects of a workspace the status of their copies, so that Helm and kubectl
// can wait there as on one cluster. Package merge decides what that status is.
//
// A status is written at most once a second. It is taken back when the object is no longer placed, and
// never written where a controller in the workspace keeps it.
package workloads

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/workloads/merge"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// fieldManager tells the fleet's status from any other controller's.
const fieldManager = "atoll-fleet"

type controller struct {
	runtime  *reconcile.Runtime
	catalog  *catalog.Catalog
	members  *member.Table
	delivery *delivery.Engine
	// notBefore is when each object may be looked at again.
	notBefore *reconcile.Table[delivery.Subject, time.Time]
}

// Register adds the controller that writes the fleet's status.
func Register(r *reconcile.Runtime, kinds *catalog.Catalog, members *member.Table, engine *delivery.Engine) {
	c := &controller{
		runtime: r, catalog: kinds, members: members, delivery: engine,
		notBefore: reconcile.NewTable[delivery.Subject, time.Time](r, nil),
	}
	placed := reconcile.MapKeys(engine.Wanted(), func(s delivery.Subject) (delivery.Subject, bool) {
		return s, merge.Knows(s.Object.GroupKind) || !kinds.IsBuiltInGroup(s.Object.Group)
	})
	written := reconcile.NewIndex(reconcile.NewMetadataTableOf(r, c.mayHaveStatus, kindIfWritten),
		func(at reconcile.Address, kind schema.GroupKind) []delivery.Subject {
			return []delivery.Subject{{Workspace: at.Workspace, Object: delivery.ObjectID{GroupKind: kind, Namespace: at.Namespace, Name: at.Name}}}
		})
	reconcile.Register(r, reconcile.Controller[delivery.Subject]{
		Name: "fleet status", Run: c.run, Lane: func(s delivery.Subject) string { return s.Workspace },
	}, placed, written)
}

func (c *controller) mayHaveStatus(resource store.Resource) bool {
	return resource.Identity != "" || resource.Group == "apps" ||
		slices.Contains([]string{"jobs", "pods", "services", "ingresses", "persistentvolumeclaims"}, resource.Name)
}

// kindIfWritten returns the kind of an object that has the fleet's status.
func kindIfWritten(object metav1.Object) (schema.GroupKind, bool) {
	typed, _ := object.(*metav1.PartialObjectMetadata)
	if ours, _ := statusWriters(object); !ours || typed == nil {
		return schema.GroupKind{}, false
	}
	return typed.GroupVersionKind().GroupKind(), true
}

// statusWriters reports whether the fleet, and whether anyone else, owns part of an object's status.
func statusWriters(object metav1.Object) (fleet, others bool) {
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "status" {
			fleet, others = fleet || entry.Manager == fieldManager, others || entry.Manager != fieldManager
		}
	}
	return fleet, others
}
