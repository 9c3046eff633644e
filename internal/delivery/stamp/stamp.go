// Package stamp marks a copy as made by one workspace of one hub, and reads that mark back.
//
// Labels make copies selectable, but prove nothing: members' controllers repeat labels and annotations
// on what they make. A stamp therefore names its own object, and counts only there. Before touching
// anything that a selector found, ask Owner.Made.
//
// The package is light, so that commands can import it.
package stamp

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// FieldManager is the name under which the hub applies copies.
const FieldManager = "atoll"

// The labels of a copy. One that is orphaned loses them and keeps its annotations, so that nothing
// finds it, and its workspace can still place it again.
const (
	// HubLabel holds the hub's ID.
	HubLabel = "fleet.atoll.dev/hub"
	// WorkspaceLabel holds the workspace's ID.
	WorkspaceLabel = "fleet.atoll.dev/workspace"
)

// FederatedLabel is KubeFed's mark. With "true" it is on the copies of federated objects, whether KubeFed or the
// hub made them, until they are orphaned. With "false" it asks that the object be left alone.
const FederatedLabel = "kubefed.io/managed"

// The annotations of a copy.
const (
	// Annotation holds the stamp: hub, workspace, kind, namespace and name.
	Annotation = "fleet.atoll.dev/stamp"
	// HashAnnotation holds the hash of the content that was sent.
	HashAnnotation = "fleet.atoll.dev/hash"
	// RevisionAnnotation names the state of the hub's store that the copy was sent from. It is not part of the hash.
	RevisionAnnotation = fleetv1.SentFromAnnotation
	// OriginsAnnotation lists the cluster IDs of the workspaces that the copy has come through, oldest first.
	OriginsAnnotation = "fleet.atoll.dev/origins"
)

// Owner is a workspace of a hub, by their IDs.
type Owner struct {
	Hub       string
	Workspace string
}

// Labels returns the labels of the owner's copies.
func (o Owner) Labels() labels.Set {
	return labels.Set{HubLabel: o.Hub, WorkspaceLabel: o.Workspace}
}

// Stamp returns the value of Annotation on the owner's copy of an object.
func (o Owner) Stamp(kind schema.GroupKind, namespace, name string) string {
	return strings.Join([]string{o.Hub, o.Workspace, kind.String(), namespace, name}, "/")
}

// Made reports whether the object is the owner's copy.
func (o Owner) Made(kind schema.GroupKind, object metav1.Object) bool {
	owner, ok := Read(kind, object)
	return ok && owner == o
}

// Read returns the owner of a copy, and false for any other object.
func Read(kind schema.GroupKind, object metav1.Object) (Owner, bool) {
	if text, ok := object.GetAnnotations()[Annotation]; ok {
		hub, rest, _ := strings.Cut(text, "/")
		workspace, _, _ := strings.Cut(rest, "/")
		owner := Owner{Hub: hub, Workspace: workspace}
		if text != owner.Stamp(kind, object.GetNamespace(), object.GetName()) {
			return Owner{}, false
		}
		return owner, true
	}
	// Someone may have removed the annotation. No controller repeats managedFields, so the labels
	// count beside our entry there.
	set := object.GetLabels()
	owner := Owner{Hub: set[HubLabel], Workspace: set[WorkspaceLabel]}
	if owner.Hub == "" || owner.Workspace == "" || !slices.ContainsFunc(object.GetManagedFields(), Applied) {
		return Owner{}, false
	}
	return owner, true
}

// Applied reports whether a managedFields entry is the one that the hub's applies make.
func Applied(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// Origins returns the cluster IDs of the workspaces that a copy has come through.
func Origins(kind schema.GroupKind, object metav1.Object) []string {
	text := object.GetAnnotations()[OriginsAnnotation]
	if _, isCopy := Read(kind, object); !isCopy || text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

// Protected reports whether a copy must be left when nothing wants it, because deleting it would
// destroy data that the hub never sent.
func Protected(kind schema.GroupKind, object metav1.Object) bool {
	switch kind {
	case schema.GroupKind{Kind: "Namespace"},
		schema.GroupKind{Kind: "PersistentVolume"},
		schema.GroupKind{Kind: "PersistentVolumeClaim"},
		schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:
		return object.GetAnnotations()[fleetv1.PruneAnnotation] != "true"
	}
	return false
}
