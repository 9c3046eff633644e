package registry

import (
	"bytes"
	"context"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage/etcd3"
)

// shared is a decoded object that several requests read, and none may change. As the object of a watch event, it
// is encoded once for all watchers that want the same form.
type shared struct {
	object runtime.Object

	mu        sync.Mutex
	encodings map[runtime.Identifier][]byte
}

var _ runtime.CacheableObject = (*shared)(nil)

func (s *shared) GetObject() runtime.Object        { return s.object.DeepCopyObject() }
func (s *shared) DeepCopyObject() runtime.Object   { return &shared{object: s.GetObject()} }
func (s *shared) GetObjectKind() schema.ObjectKind { return s.object.GetObjectKind() }

func (s *shared) CacheEncode(form runtime.Identifier, encode func(runtime.Object, io.Writer) error, w io.Writer) error {
	encoded, err := s.encoded(form, encode)
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}

func (s *shared) encoded(form runtime.Identifier, encode func(runtime.Object, io.Writer) error) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.encodings[form]; ok {
		return known, nil
	}
	var buffer bytes.Buffer
	if err := encode(s.GetObject(), &buffer); err != nil {
		return nil, err
	}
	if s.encodings == nil {
		s.encodings = map[runtime.Identifier][]byte{}
	}
	s.encodings[form] = buffer.Bytes()
	return buffer.Bytes(), nil
}

// listDecoder fills lists with shallow copies of shared objects, as upstream's watch cache does.
type listDecoder struct {
	etcd3.Decoder

	storage *scopedStorage
}

func (d listDecoder) DecodeListItem(ctx context.Context, value []byte, revision uint64, newItem func() runtime.Object) (runtime.Object, error) {
	item, err := d.storage.recent.decode(version{storage: d.storage.id, revision: int64(revision), use: inList}, value, func() (runtime.Object, error) {
		return d.Decoder.DecodeListItem(ctx, value, revision, newItem)
	})
	if err != nil {
		return nil, err
	}
	return item.object, nil
}
