// Package typeconfigs serves KubeFed's kinds in the workspaces of its type, and works out from their type configs
// which kinds are federated there.
//
// The default types need no config. A kind is served for as long as any config names it, even one with a mistake.
// Of the configs that name one federated kind, the newest without a mistake decides.
package typeconfigs

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// Type is a federated kind of one workspace.
type Type struct {
	kinds.Type

	// Mistake says why nothing of the type is propagated, and names its config.
	Mistake string
	// Definition is the UID of the target's definition in the workspace, if it has one.
	Definition types.UID
}

// Types holds the types of all workspaces.
type Types struct {
	runtime    *reconcile.Runtime
	workspaces stored.Workspaces
	catalog    *catalog.Catalog
	objects    *member.Objects
	current    *reconcile.Stored[*kinds.TypeConfig]
	legacy     *reconcile.Stored[*kinds.LegacyTypeConfig]
	defaults   []kinds.Type
	// fixed are the definitions that every such workspace has, the default types' included.
	fixed []*kinds.Definition

	// byPart has each type under each of its kinds, and all under its workspace.
	byPart   *reconcile.Table[part, Type]
	all      *reconcile.Table[string, []Type]
	verdicts *reconcile.Table[reconcile.Address, verdict]
	// readings spare each request the work of reading its workspace's configs.
	readings *reconcile.Table[string, *reading]
}

type part struct {
	workspace string
	resource  schema.GroupResource
}

// Register has the catalog serve the kinds, and adds the controllers of type configs.
func Register(r *reconcile.Runtime, workspaces stored.Workspaces, served *catalog.Catalog, objects *member.Objects) *Types {
	t := &Types{
		runtime: r, workspaces: workspaces, catalog: served, objects: objects,
		current:  stored.Table[*kinds.TypeConfig](r, kinds.TypeConfigs),
		legacy:   stored.Table[*kinds.LegacyTypeConfig](r, kinds.LegacyTypeConfigs),
		defaults: kinds.Defaults(),
		fixed:    fixedDefinitions(),
		byPart:   reconcile.NewTable[part, Type](r, nil),
		all:      reconcile.NewTable[string, []Type](r, nil),
		verdicts: reconcile.NewTable[reconcile.Address, verdict](r, nil),
		readings: reconcile.NewTable[string](r, func(a, b *reading) bool { return a == b }),
	}
	served.AddProvider(t.provide)
	reconcile.Derive(r, "federated types", reconcile.WorkspaceOf, t.derive, workspaces.Keys())
	manage(t, t.current)
	manage(t, t.legacy)
	return t
}

// Of returns the type that a resource is a part of, and whether there is one. For legacy namespaces that
// includes the plain ones.
func (t *Types) Of(pass *reconcile.Pass, workspace string, resource schema.GroupResource) (Type, bool) {
	return t.byPart.Get(pass, part{workspace, resource})
}

// All returns a workspace's types, and false while they are not known.
func (t *Types) All(pass *reconcile.Pass, workspace string) ([]Type, bool) {
	return t.all.Get(pass, workspace)
}

// Now returns the type that a resource is a part of, straight from the store. It is for admission, which cannot wait
// for a derivation, and does not tell whether the type's config has a mistake.
func (t *Types) Now(view *reconcile.Pass, workspace string, resource schema.GroupResource) (kinds.Type, bool) {
	if resource.Group == "" || t.catalog.IsBuiltInGroup(resource.Group) || !t.workspaces.Has(view, workspace) {
		return kinds.Type{}, false
	}
	if i := slices.IndexFunc(t.defaults, func(d kinds.Type) bool { return d.Has(resource) }); i >= 0 {
		return t.defaults[i], true
	}
	for _, c := range t.read(view, workspace).configs {
		if c.Has(resource) {
			return c.Type, true
		}
	}
	return kinds.Type{}, false
}

func (t *Types) derive(pass *reconcile.Pass, key store.Key) error {
	if !t.workspaces.Has(pass, key.Workspace) {
		return nil
	}
	read := t.read(pass, key.Workspace)
	t.readings.Put(pass, key.Workspace, read)
	resolved, verdicts := t.resolve(read.configs, t.catalog.Kinds(pass, key.Workspace))
	for i := range resolved {
		if definition, defined := t.catalog.Definition(pass, key.Workspace, resolved[i].Target.GroupResource()); defined {
			resolved[i].Definition = definition.UID
		}
		for _, kind := range append(resolved[i].Parts(), resolved[i].Template) {
			t.byPart.Put(pass, part{key.Workspace, kind.GroupResource()}, resolved[i])
		}
	}
	for address, v := range verdicts {
		t.verdicts.Put(pass, address, v)
	}
	t.all.Put(pass, key.Workspace, resolved)
	return nil
}
