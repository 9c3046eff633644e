package registry

import (
	"cmp"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// A generation of decoded objects ends with generationAge or generationBytes. Two are kept.
	generationAge   = 10 * time.Second
	generationBytes = 32 << 20
)

// version names one decoding of one version of an object.
type version struct {
	// storage tells apart codecs, which default, prune and convert each in their own way.
	storage uint64
	// value is the address of the stored bytes, which never change.
	value    *byte
	revision int64
	use      use
}

type use uint8

const (
	inList use = iota
	inWatch
	inView
)

// recent holds what lists and watches have decoded lately, so that those which follow share it. When nothing is
// read it empties, and has no timer.
type recent struct {
	mu         sync.Mutex
	young, old map[version]*decoding
	bytes      int
	ageing     *time.Timer
}

type decoding struct {
	mu     sync.Mutex
	result *shared
	err    error
}

// decode returns the object in some stored bytes, and calls decode only if it is not at hand. A failure goes to
// those who are waiting, so that they do not each wait for a webhook that hangs, and is not kept for others.
func (r *recent) decode(key version, value []byte, decode func() (runtime.Object, error)) (*shared, error) {
	d := &decoding{}
	if len(value) > 0 {
		key.value = &value[0]
		d = r.find(key, len(value))
	}
	result, err := d.get(decode)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.young, key)
		delete(r.old, key)
	}
	return result, err
}

func (d *decoding) get(decode func() (runtime.Object, error)) (*shared, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.result == nil && d.err == nil {
		var object runtime.Object
		if object, d.err = decode(); d.err == nil {
			d.result = &shared{object: object}
		}
	}
	return d.result, d.err
}

func (r *recent) find(key version, length int) *decoding {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := cmp.Or(r.young[key], r.old[key]); known != nil {
		return known
	}
	if r.bytes > generationBytes {
		r.old, r.young, r.bytes = r.young, nil, 0
	}
	if r.young == nil {
		r.young = map[version]*decoding{}
	}
	if r.ageing == nil {
		r.ageing = time.AfterFunc(generationAge, r.age)
	}
	// This is about what the object and an encoding or two take.
	r.bytes += 1<<10 + 4*length
	r.young[key] = &decoding{}
	return r.young[key]
}

func (r *recent) age() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.old, r.young, r.bytes = r.young, nil, 0; r.old == nil {
		r.ageing = nil
	} else {
		r.ageing.Reset(generationAge)
	}
}
