package store

import (
	"bytes"
	"fmt"
	"reflect"
	"strconv"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// Typed is a pointer to the Go type of a Kubernetes kind.
type Typed interface {
	metav1.Object
	runtime.Object
}

// Object is one version of a stored or computed object. It never changes, so two Objects that are
// the same pointer are the same version.
type Object struct {
	Resource Resource
	Key      Key
	// Revision is the object's resourceVersion.
	Revision int64

	path    string
	created int64
	value   []byte // protobuf for upstream's kinds, JSON for custom resources
	// err is why value could not be decrypted, and stale is set if etcd keeps it otherwise than it would now.
	err   error
	stale bool
	// computed is set instead of value on an object of the overlay.
	computed Typed
	typed    atomic.Pointer[Typed]
	meta     atomic.Pointer[metav1.PartialObjectMetadata]
}

// Computed reports whether the object is one that its workspace started with, and nobody has edited.
func (o *Object) Computed() bool { return o.computed != nil }

// Created returns the revision at which the object was created. Unlike its timestamp, that orders any two.
func (o *Object) Created() int64 { return o.created }

// Path returns the object's key in etcd.
func (o *Object) Path() string { return o.path }

// Value returns the object's encoding, without a resourceVersion. The caller must not change it.
func (o *Object) Value() ([]byte, error) {
	if !o.Computed() {
		return o.value, o.err
	}
	object := shallowCopy(o.computed)
	object.SetResourceVersion("")
	return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), object)
}

// Decode returns the object as the Go type of its storage version. The result is kept and shared by
// all callers, who must copy it before they change it.
func Decode[T Typed](o *Object) (T, error) {
	if typed, ok := decoded[T](o); ok {
		return typed, nil
	}
	typed, err := Glance[T](o)
	if err == nil {
		o.typed.Store(new(Typed(typed)))
	}
	return typed, err
}

// Glance is Decode for a caller that looks at every object and cares for few: it keeps nothing.
func Glance[T Typed](o *Object) (T, error) {
	if typed, ok := decoded[T](o); ok {
		return typed, nil
	}
	typed := New[T]()
	return typed, o.decodeInto(typed)
}

func decoded[T Typed](o *Object) (T, bool) {
	known := o.computed
	if kept := o.typed.Load(); kept != nil {
		known = *kept
	}
	typed, ok := known.(T)
	return typed, ok
}

// Meta returns the object's metadata. The result is shared, like that of Decode.
func (o *Object) Meta() (metav1.Object, error) {
	if o.Computed() {
		return o.computed, nil
	}
	if kept := o.typed.Load(); kept != nil {
		return *kept, nil
	}
	if kept := o.meta.Load(); kept != nil {
		return kept, nil
	}
	meta := &metav1.PartialObjectMetadata{}
	if err := o.decodeInto(meta); err != nil {
		return nil, err
	}
	o.meta.Store(meta)
	return meta, nil
}

// Unstructured decodes an object of any kind, in its storage version. The result is the caller's own.
func (o *Object) Unstructured() (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if !o.Computed() && !bytes.HasPrefix(o.value, protobufMagic) {
		return object, o.decodeInto(object)
	}
	value, err := o.Value()
	if err != nil {
		return nil, err
	}
	typed, kind, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("decoding %s: %w", o.path, err)
	}
	if object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
		return nil, fmt.Errorf("converting %s: %w", o.path, err)
	}
	object.SetGroupVersionKind(*kind)
	object.SetResourceVersion(strconv.FormatInt(o.Revision, 10))
	return object, nil
}

// protobufMagic starts Kubernetes' protobuf encoding.
var protobufMagic = []byte("k8s\x00")

func (o *Object) decodeInto(into Typed) error {
	value, err := o.Value()
	if err == nil {
		err = unmarshal(value, into)
	}
	if err != nil {
		return fmt.Errorf("decoding %s: %w", o.path, err)
	}
	into.SetResourceVersion(strconv.FormatInt(o.Revision, 10))
	return nil
}

// unmarshal reads value into any type with the same fields, such as the metadata alone.
func unmarshal(value []byte, into Typed) error {
	payload, isProtobuf := bytes.CutPrefix(value, protobufMagic)
	if !isProtobuf {
		return json.Unmarshal(value, into)
	}
	message, ok := into.(interface{ Unmarshal([]byte) error })
	if !ok {
		return fmt.Errorf("%T has no protobuf form", into)
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(payload); err != nil {
		return err
	}
	into.GetObjectKind().SetGroupVersionKind(envelope.GroupVersionKind())
	return message.Unmarshal(envelope.Raw)
}

// New returns an empty object of a kind.
func New[T Typed]() T {
	return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
}

func shallowCopy(object Typed) Typed {
	original := reflect.ValueOf(object).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	return copied.Interface().(Typed)
}
