package rollouts

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/snapshot"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// overridesKey is that of the item which holds a placement's overrides.
const overridesKey = "overrides"

// Object is the content of one object's copies, before overrides.
type Object struct {
	Kind member.Kind
	// Manifest is nil if it could not be made, and Problem then says why.
	Manifest *manifest.Manifest
	Problem  string
	// Replicas is the path of that field, if the kind has a scale subresource.
	Replicas []string
	// Implied is set on a namespace that travels only for the sake of what is in it, and Brought on an
	// object that goes only where some pod names it.
	Implied, Brought bool
	// ForHooks is set on one that only Helm's hooks bring. It is in no revision, or each hook would start a rollout.
	ForHooks bool
}

func (o Object) equal(other Object) bool {
	hash := func(o Object) string { return delivery.Want{Manifest: o.Manifest}.Hash() }
	return o.Kind == other.Kind && o.Problem == other.Problem && hash(o) == hash(other) && slices.Equal(o.Replicas, other.Replicas) &&
		o.Implied == other.Implied && o.Brought == other.Brought && o.ForHooks == other.ForHooks
}

// stored is an Object as a revision holds it. Its encoding is part of the store's format.
type stored struct {
	Version  string         `json:"version"`
	Resource string         `json:"resource"`
	Body     map[string]any `json:"body,omitempty"`
	Problem  string         `json:"problem,omitempty"`
	Implied  bool           `json:"implied,omitempty"`
	Brought  bool           `json:"brought,omitempty"`
	// Replicas is the path of the field that was taken out of Body, so that scaling makes no revision.
	Replicas []string `json:"replicas,omitempty"`
	// Salt is a Secret's UID. Without it, whoever sees a revision's digest could test guesses at a password.
	Salt types.UID `json:"salt,omitempty"`
}

// frozen is an object as it is now, and as a revision would hold it.
type frozen struct {
	live     Object
	item     snapshot.Item
	replicas *int32
}

func (f frozen) equal(other frozen) bool {
	return f.item.Digest == other.item.Digest && f.live.equal(other.live)
}

func isSecret(id delivery.ObjectID) bool { return id.GroupKind == schema.GroupKind{Kind: "Secret"} }

func itemKey(id delivery.ObjectID) string {
	return strings.Join([]string{id.Group, id.Kind, id.Namespace, id.Name}, "/")
}

// idOf returns the object that an item's key names, and false for the overrides.
func idOf(key string) (delivery.ObjectID, bool) {
	parts := strings.SplitN(key, "/", 4)
	if len(parts) < 4 {
		return delivery.ObjectID{}, false
	}
	return delivery.ObjectID{GroupKind: schema.GroupKind{Group: parts[0], Kind: parts[1]}, Namespace: parts[2], Name: parts[3]}, true
}

// PutObject makes an object part of a placement's next revision. It is for a derivation, as Table.Put is.
func (f *Feature) PutObject(pass *reconcile.Pass, key ObjectKey, uid types.UID, object Object) error {
	row := frozen{live: object}
	content := stored{Version: object.Kind.Version, Resource: object.Kind.Resource, Problem: object.Problem, Implied: object.Implied, Brought: object.Brought}
	if object.Manifest != nil {
		content.Body = object.Manifest.Unhashed()
	}
	if count, found, _ := unstructured.NestedInt64(content.Body, object.Replicas...); found {
		row.replicas, content.Replicas = new(int32(count)), object.Replicas
		unstructured.RemoveNestedField(content.Body, object.Replicas...)
	}
	if isSecret(key.Object) {
		content.Salt = uid
	}
	value, err := json.Marshal(content)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", key.Object, err)
	}
	row.item = snapshot.NewItem(itemKey(key.Object), value, isSecret(key.Object))
	f.frozen.Put(pass, key, row)
	return nil
}

func (f *Feature) read(key Key, item snapshot.Item) (content stored, err error) {
	value, err := f.shelf(key).Value(item)
	if err != nil {
		return content, err
	}
	// This decoder keeps whole numbers whole, as a manifest has them.
	err = utiljson.Unmarshal(value, &content)
	return content, err
}

// candidate is the revision that would be cut now.
type candidate struct {
	snapshot.Snapshot
	// objects does not count the namespaces that are implied.
	objects  int32
	replicas map[string]int32
}

func (c *candidate) equal(other *candidate) bool {
	return c.Digest == other.Digest && maps.Equal(c.replicas, other.replicas)
}

func (f *Feature) deriveCandidate(pass *reconcile.Pass, key Key) error {
	subject, ok := f.Subjects.Get(pass, key)
	if !ok {
		return nil
	}
	var items []snapshot.Item
	if len(subject.Overrides) > 0 {
		value, err := json.Marshal(subject.Overrides)
		if err != nil {
			return err
		}
		// A patch may hold a Secret's values.
		items = append(items, snapshot.NewItem(overridesKey, value, true))
	}
	c := &candidate{replicas: map[string]int32{}}
	for _, row := range f.frozenOf.List(pass, key) {
		if row.live.ForHooks {
			continue
		}
		items = append(items, row.item)
		if !row.live.Implied {
			c.objects++
		}
		if row.replicas != nil {
			c.replicas[row.item.Key] = *row.replicas
		}
	}
	c.Snapshot = snapshot.Of(items)
	f.candidates.Put(pass, key, c)
	return nil
}
