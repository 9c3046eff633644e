package snapshot

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/atoll-dev/atoll/internal/store"
)

const valueKey = "gzip"

// compressors are kept because each takes a megabyte.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// pack returns what is stored for a value: compressed, since JSON can be several times the size of the
// object that etcd accepted, and in the shape of a Secret, since all that reads the store expects metadata.
func pack(key store.Key, value []byte) ([]byte, error) {
	var compressed bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&compressed)
	_, err := compressor.Write(value)
	if err := errors.Join(err, compressor.Close()); err != nil {
		return nil, err
	}
	return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Data:       map[string][]byte{valueKey: compressed.Bytes()},
	})
}

func unpack(stored *store.Object) ([]byte, error) {
	envelope, err := store.Glance[*corev1.Secret](stored)
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(envelope.Data[valueKey]))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
