package typeconfigs

import (
	"cmp"
	"slices"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// config is a type config of either generation.
type config struct {
	kinds.Type

	address reconcile.Address
}

func (c config) String() string { return "federatedtypeconfig " + c.address.Local() }

// spec is that of a type config of either generation.
type spec interface{ Type(name string) kinds.Type }

// reading is what follows from some versions of a workspace's type configs alone.
type reading struct {
	objects []*store.Object
	// configs are sorted by age, oldest first.
	configs     []config
	definitions []*kinds.Definition
}

func (t *Types) storedConfigs(pass *reconcile.Pass, workspace string) []*store.Object {
	return slices.Concat(pass.Objects(t.current.Resource(), workspace, ""), pass.Objects(t.legacy.Resource(), workspace, ""))
}

// read returns the reading of the configs as they are stored now.
func (t *Types) read(pass *reconcile.Pass, workspace string) *reading {
	objects := t.storedConfigs(pass, workspace)
	if last, has := t.readings.Peek(workspace); has && slices.Equal(last.objects, objects) {
		return last
	}
	r := &reading{objects: objects}
	byAge := func(a, b *store.Object) int { return cmp.Compare(a.Created(), b.Created()) }
	for _, object := range slices.SortedFunc(slices.Values(objects), byAge) {
		decode := typeIn[kinds.TypeConfigSpec]
		if object.Resource == t.legacy.Resource() {
			decode = typeIn[kinds.LegacyTypeConfigSpec]
		}
		// One that cannot be decoded names no kind, and its own controller reports it.
		if federated, err := decode(object); err == nil {
			r.configs = append(r.configs, config{federated, reconcile.Address{Resource: object.Resource, Key: object.Key}})
		}
	}
	r.definitions = t.definitionsOf(r.configs)
	return r
}

func typeIn[S spec](object *store.Object) (kinds.Type, error) {
	typed, err := store.Decode[*kinds.Object[S, kinds.TypeConfigStatus]](object)
	if err != nil {
		return kinds.Type{}, err
	}
	return typed.Spec.Type(typed.Name), nil
}
