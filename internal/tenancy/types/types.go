// Package types finds workspace types, and decides which may stand under which.
package types

import (
	"fmt"
	"slices"
	"strings"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/store"
)

// Reference names a type.
type Reference = tenancyv1alpha1.WorkspaceTypeReference

// Type is a WorkspaceType and where it was found.
type Type struct {
	*tenancyv1alpha1.WorkspaceType

	// Workspace and Path are the ID and the path of the workspace that holds it.
	Workspace, Path string
}

// String returns the type's full name, such as root:team.
func (t Type) String() string { return t.Path + directory.Separator + t.Name }

// Controller returns the name of the type's initializer or terminator.
func (t Type) Controller() string { return t.Workspace + directory.Separator + t.Name }

func (t Type) is(other Type) bool { return t.Workspace == other.Workspace && t.Name == other.Name }

// Types reads the types of all workspaces.
type Types struct {
	Table     *reconcile.Stored[*tenancyv1alpha1.WorkspaceType]
	directory *directory.Directory
}

// New returns the types of a runtime's store.
func New(runtime *reconcile.Runtime, workspaces *directory.Directory) *Types {
	return &Types{Table: reconcile.NewStored[*tenancyv1alpha1.WorkspaceType](runtime, tenancyv1alpha1.WorkspaceTypes), directory: workspaces}
}

// Find returns the type that a reference in a workspace means, and whether there is one.
func (t *Types) Find(pass *reconcile.Pass, from string, reference Reference) (Type, bool) {
	for _, id := range t.places(pass, from, reference.Path) {
		if found, ok := t.Table.Get(pass, store.Key{Workspace: id, Name: reference.Name}); ok {
			return Type{WorkspaceType: found, Workspace: id, Path: t.directory.PathOf(pass, id)}, true
		}
	}
	return Type{}, false
}

// places returns the workspaces in which to look for a type, nearest first.
func (t *Types) places(pass *reconcile.Pass, from, path string) []string {
	if path != "" {
		id, _ := t.directory.Resolve(pass, path)
		return []string{id}
	}
	places := []string{from}
	for {
		cluster, exists := t.directory.Describe(pass, places[len(places)-1])
		if !exists || cluster.Spec.Owner == nil {
			return append(places, corev1alpha1.Root)
		}
		places = append(places, cluster.Spec.Owner.Cluster)
	}
}

// Of returns the type of a workspace and those that it extends. If that type is gone, there are none.
func (t *Types) Of(pass *reconcile.Pass, workspace string) ([]Type, error) {
	if cluster, exists := t.directory.Describe(pass, workspace); exists {
		if own, found := t.Find(pass, workspace, tenancyv1alpha1.ParseTypeReference(cluster.Annotations[tenancyv1alpha1.TypeAnnotation])); found {
			return t.Lineage(pass, own)
		}
	}
	return nil, nil
}

// Lineage returns a type, followed by all that it extends.
func (t *Types) Lineage(pass *reconcile.Pass, first Type) ([]Type, error) {
	lineage := []Type{first}
	for i := 0; i < len(lineage); i++ {
		for _, reference := range lineage[i].Spec.Extend.With {
			extended, found := t.Find(pass, lineage[i].Workspace, reference)
			if !found {
				return nil, fmt.Errorf("workspace type %s extends %s, which does not exist", lineage[i], reference)
			}
			if !slices.ContainsFunc(lineage, extended.is) {
				lineage = append(lineage, extended)
			}
		}
	}
	return lineage, nil
}

// ExtendsItself reports whether a type, which need not be stored yet, would be part of a cycle.
func (t *Types) ExtendsItself(pass *reconcile.Pass, start Type) bool {
	for reached := []Type{start}; ; {
		before := len(reached)
		for _, from := range reached {
			for _, reference := range from.Spec.Extend.With {
				next, found := t.Find(pass, from.Workspace, reference)
				if reference.Name == start.Name && t.findsFirst(pass, from.Workspace, reference, start.Workspace, next.Workspace) {
					return true
				}
				if found && !slices.ContainsFunc(reached, next.is) {
					reached = append(reached, next)
				}
			}
		}
		if len(reached) == before {
			return false
		}
	}
}

// findsFirst reports whether the search for a reference reaches a workspace no later than another.
func (t *Types) findsFirst(pass *reconcile.Pass, from string, reference Reference, workspace, other string) bool {
	places := t.places(pass, from, reference.Path)
	i := slices.IndexFunc(places, func(id string) bool { return id == workspace || id == other })
	return i >= 0 && places[i] == workspace
}

// CheckPlace returns why a workspace of one lineage cannot be the child of one of another, or nil.
func (t *Types) CheckPlace(pass *reconcile.Pass, parent, child []Type) error {
	for _, limiting := range parent {
		if err := t.checkLimit(pass, limiting, limiting.Spec.LimitAllowedChildren, "children", child); err != nil {
			return err
		}
	}
	for _, limiting := range child {
		if err := t.checkLimit(pass, limiting, limiting.Spec.LimitAllowedParents, "parents", parent); err != nil {
			return err
		}
	}
	return nil
}

func (t *Types) checkLimit(pass *reconcile.Pass, limiting Type, limit *tenancyv1alpha1.WorkspaceTypeSelector, relatives string, lineage []Type) error {
	if limit == nil || !limit.None && len(limit.Types) == 0 {
		return nil
	}
	if limit.None {
		return fmt.Errorf("workspace type %s allows no %s", limiting, relatives)
	}
	var names []string
	for _, reference := range limit.Types {
		if allowed, found := t.Find(pass, limiting.Workspace, reference); found && slices.ContainsFunc(lineage, allowed.is) {
			return nil
		}
		names = append(names, reference.String())
	}
	return fmt.Errorf("workspace type %s only allows %s of type %s", limiting, relatives, strings.Join(names, " or "))
}
