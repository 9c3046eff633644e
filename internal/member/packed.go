package member

import (
	"encoding/binary"
	"hash/maphash"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"
	"unique"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// packed is an Object as a stream keeps it. The copies of one object are alike on most members, so each holds
// only what is its own, and they share the rest.
type packed struct {
	*shape
	uid     types.UID
	version string
	written unique.Handle[moments]
	status  any
}

// moments tell when a copy was written, which is the same for most that were sent together.
type moments struct {
	mark string
	// times are the creation's and those of the field managers, as varints of Unix seconds. Any that is left out is 0.
	times string
}

func momentsOf(object *Object) moments {
	times := binary.AppendVarint(nil, object.CreationTimestamp.Unix())
	for _, entry := range object.ManagedFields {
		if entry.Time != nil {
			times = binary.AppendVarint(times, entry.Time.Unix())
		}
	}
	return moments{object.Annotations[fleetv1.SentFromAnnotation], string(times)}
}

// nextTime takes the first of the times.
func (m *moments) nextTime() metav1.Time {
	seconds, length := binary.Varint([]byte(m.times))
	m.times = m.times[length:]
	return metav1.Unix(seconds, 0)
}

// shape is an Object without what packed holds. It is never changed.
type shape struct {
	common Object
	// heft is its part of an object's weight.
	heft int
}

// shapes finds the shape that an equal object has already. One lasts as long as some object has it.
type shapes struct {
	seed  maphash.Seed
	mu    sync.Mutex
	known map[uint64]weak.Pointer[shape]
}

func newShapes() *shapes {
	return &shapes{seed: maphash.MakeSeed(), known: map[uint64]weak.Pointer[shape]{}}
}

// pack leaves the object as it is.
func (s *shapes) pack(object *Object) *packed {
	// One allocation holds both.
	id, split := string(object.UID)+object.ResourceVersion, len(object.UID)
	return &packed{
		shape: s.share(withOwn(object, &packed{written: unique.Make(moments{})})),
		uid:   types.UID(id[:split]), version: id[split:], written: unique.Make(momentsOf(object)), status: object.Content["status"],
	}
}

// is reports whether this version of an object was packed. p may be nil.
func (p *packed) is(object metav1.Object) bool {
	return p != nil && p.uid == object.GetUID() && p.version == object.GetResourceVersion()
}

// object returns the Object that was packed, or nil for nil.
func (p *packed) object() *Object {
	if p == nil {
		return nil
	}
	return withOwn(&p.common, p)
}

// withOwn returns an object with other values in those of its fields that packed holds. The two share all else.
func withOwn(object *Object, own *packed) *Object {
	o, written := *object, own.written.Value()
	o.UID, o.ResourceVersion = own.uid, own.version
	if created := written.nextTime(); !o.CreationTimestamp.IsZero() {
		o.CreationTimestamp = created
	}
	o.ManagedFields = slices.Clone(o.ManagedFields)
	for i, entry := range o.ManagedFields {
		if entry.Time != nil {
			o.ManagedFields[i].Time = new(written.nextTime())
		}
	}
	if _, marked := o.Annotations[fleetv1.SentFromAnnotation]; marked {
		o.Annotations = maps.Clone(o.Annotations)
		o.Annotations[fleetv1.SentFromAnnotation] = written.mark
	}
	if metadata, has := o.Content["metadata"].(map[string]any); has {
		metadata = replaced(metadata, map[string]any{
			"uid": string(own.uid), "resourceVersion": own.version, "creationTimestamp": o.CreationTimestamp.UTC().Format(time.RFC3339),
		})
		if annotations, has := metadata["annotations"].(map[string]any); has {
			metadata["annotations"] = replaced(annotations, map[string]any{fleetv1.SentFromAnnotation: written.mark})
		}
		o.Content = replaced(o.Content, map[string]any{"metadata": metadata, "status": own.status})
	}
	return &o
}

// replaced returns a copy of a map with other values under those of the keys that it has.
func replaced(fields, values map[string]any) map[string]any {
	fields = maps.Clone(fields)
	for key, value := range values {
		if _, has := fields[key]; has {
			fields[key] = value
		}
	}
	return fields
}

func (s *shapes) share(common *Object) *shape {
	if common.Content == nil {
		// Only copies are alike, and those are read whole.
		return newShape(common)
	}
	sum := s.hash(common.Content)
	for _, entry := range common.ManagedFields {
		sum += maphash.String(s.seed, entry.Manager)
	}
	s.mu.Lock()
	known := s.known[sum].Value()
	s.mu.Unlock()
	if known != nil && isSame(known.common.Content, common.Content) && reflect.DeepEqual(known.common.ManagedFields, common.ManagedFields) {
		return known
	}
	made := newShape(common)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known[sum] = weak.Make(made)
	runtime.AddCleanup(made, s.forget, sum)
	return made
}

func newShape(common *Object) *shape {
	return &shape{*common, common.Size() + weigh(common.Content)}
}

func (s *shapes) forget(sum uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known[sum].Value() == nil {
		delete(s.known, sum)
	}
}

// isSame compares content without the memory that reflect.DeepEqual takes to find cycles.
func isSame(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, isSame)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, isSame)
	}
	return a == b
}

// hash is the same for equal content, in whatever order its maps are read.
func (s *shapes) hash(node any) (sum uint64) {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			sum += maphash.Comparable(s.seed, [2]uint64{maphash.String(s.seed, key), s.hash(value)})
		}
	case []any:
		for _, item := range node {
			sum = maphash.Comparable(s.seed, [2]uint64{sum, s.hash(item)})
		}
	case string, int64, float64, bool:
		sum = maphash.Comparable(s.seed, node)
	}
	return sum
}
