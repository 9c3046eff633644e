// Package drift compares a copy with its manifest, and works out the writes that make it match.
//
// Drift means that the hub's managedFields entry lacks a field that it would send, so nothing is ever
// applied to find out, and a value that a member's webhook rewrote is no drift. A field that someone
// else added is reported and left, unless it stands in the way of a correction. Nothing here does I/O.
package drift

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// Comparison is a copy beside what it should be.
type Comparison struct {
	want *manifest.Manifest
	live *member.Object
	// ours are the fields of the hub's entry, and others those of every other entry but the status's.
	// The sets are shared, and never changed.
	ours   *fieldpath.Set
	others []manager
	// autoscaled leaves replicas to the member.
	autoscaled bool
	// left are the roots of the parts of the manifest that are the member's to set.
	left []fieldpath.Path
}

type manager struct {
	name   string
	fields *fieldpath.Set
}

// Outdated reports whether the copy was made from other content.
func (c *Comparison) Outdated() bool {
	return c.live.Annotations[stamp.HashAnnotation] != c.want.Hash
}

// LostHash reports whether someone else has changed or removed the copy's hash, which then tells nothing of its content.
func (c *Comparison) LostHash() bool {
	return !c.ours.Has(fieldpath.MakePathOrDie("metadata", "annotations", stamp.HashAnnotation))
}

// Drift lists the ways in which the copy has been changed since it was sent. It names no value.
func (c *Comparison) Drift() []string {
	var drift []string
	for path := range c.lost().All() {
		drift = append(drift, path.String())
	}
	if c.lacksPullSecret() {
		drift = append(drift, pullSecretsPath().String())
	}
	if c.overwrittenByStringData() {
		drift = append(drift, ".data")
	}
	sent := c.want.Body
	if len(c.left) > 0 {
		sent = c.Body()
	}
	if reordered(sent["spec"], c.live.Content["spec"]) {
		drift = append(drift, "the order of a list")
	}
	return drift
}

// Rivals returns the managers that have taken fields from the hub, sorted. A removal leaves no trace of
// its author.
func (c *Comparison) Rivals() []string {
	var rivals []string
	lost := c.lost()
	for _, other := range c.others {
		if !other.fields.Intersection(lost).Empty() {
			rivals = append(rivals, other.name)
		}
	}
	slices.Sort(rivals)
	return slices.Compact(rivals)
}

// lost returns the fields that we would send, and no longer own.
func (c *Comparison) lost() *fieldpath.Set {
	lost := fieldpath.NewSet()
	missing := c.want.Fields.Difference(c.ours).Difference(c.shared())
	if missing.Empty() {
		return lost
	}
	// The member's schema may cut a field into more parts than ours does, or fewer.
	owned := slices.Collect(paths(c.ours.Leaves()))
	for path := range missing.All() {
		if !c.isLeft(path) && !slices.ContainsFunc(owned, func(leaf fieldpath.Path) bool { return within(leaf, path) || within(path, leaf) }) {
			lost.Insert(path)
		}
	}
	return lost
}

// shared returns the fields whose ownership proves nothing, because the member writes them too.
func (c *Comparison) shared() *fieldpath.Set {
	shared := fieldpath.NewSet()
	if c.autoscaled {
		shared.Insert(replicasPath())
	}
	if c.is("ServiceAccount") {
		shared.Insert(pullSecretsPath())
	}
	return shared
}

// overwrittenByStringData detects the one write that changes a Secret's data without owning it.
func (c *Comparison) overwrittenByStringData() bool {
	if !c.is("Secret") {
		return false
	}
	sent, _ := c.want.Body["data"].(map[string]any)
	live, _ := c.live.Content["data"].(map[string]any)
	for key, value := range sent {
		if value != live[key] && !c.isLeft(fieldpath.MakePathOrDie("data", key)) && c.ownedByOthers(fieldpath.MakePathOrDie("stringData", key)) {
			return true
		}
	}
	return false
}

// reordered reports whether the named items of some list stand in another order than they were sent in.
// No field changes hands by that, yet init containers and variables depend on it.
func reordered(sent, live any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		live, _ := live.(map[string]any)
		for key, value := range sent {
			if reordered(value, live[key]) {
				return true
			}
		}
	case []any:
		live, _ := live.([]any)
		next := 0
		for _, item := range sent {
			same := func(other any) bool { return nameOf(other) == nameOf(item) }
			if nameOf(item) == "" || !slices.ContainsFunc(live, same) {
				continue
			}
			at := slices.IndexFunc(live[next:], same)
			if at < 0 || reordered(item, live[next+at]) {
				return true
			}
			next += at + 1
		}
	}
	return false
}

// Addition is what one manager has added to a copy.
type Addition struct {
	Manager string
	Fields  []string
}

// Additions returns the fields that others have set and the hub does not send, apart from those that
// the member's own controllers keep.
func (c *Comparison) Additions() []Addition {
	var additions []Addition
	for _, other := range c.others {
		if other.routine() {
			continue
		}
		var fields []string
		for path := range other.fields.Leaves().Difference(c.want.Fields).Difference(c.shared()).All() {
			if _, exists := manifest.Lookup(c.live.Content, path); exists && !c.isLeft(path) {
				fields = append(fields, path.String())
			}
		}
		if len(fields) > 0 {
			additions = append(additions, Addition{Manager: other.name, Fields: fields})
		}
	}
	return additions
}

// routine reports whether a manager's writes are part of any object's life on a cluster.
func (m manager) routine() bool {
	return slices.Contains([]string{"kube-controller-manager", "kube-scheduler", "kubelet", HandOverManager, stamp.FieldManager}, m.name)
}

func (c *Comparison) ownedByOthers(path fieldpath.Path) bool {
	return slices.ContainsFunc(c.others, func(other manager) bool { return other.fields.Has(path) })
}

func (c *Comparison) is(kind string) bool { return c.want.Kind.GroupKind().String() == kind }

// differs reports whether the copy has a value at path, and another than this.
func (c *Comparison) differs(path fieldpath.Path, value any) bool {
	live, ok := manifest.Lookup(c.live.Content, path)
	return ok && !reflect.DeepEqual(live, value)
}

// WithoutFirstApply returns a copy's managedFields without the entry that a server makes when it finds
// them cleared, and whether there was one. That entry would keep every field that the hub later drops.
func WithoutFirstApply(live *member.Object) ([]metav1.ManagedFieldsEntry, bool) {
	entries := slices.DeleteFunc(slices.Clone(live.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "before-first-apply"
	})
	return entries, len(entries) < len(live.ManagedFields)
}
