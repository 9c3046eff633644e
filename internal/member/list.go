package member

import (
	"context"
	goruntime "runtime"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// lightPage is the size, in bytes, up to which a page is decoded without waiting for others.
const lightPage = 64 << 10

// page is a part of a list that has arrived whole.
type page struct {
	// size is that of what is left to decode.
	size   int
	decode func() (runtime.Object, error)
}

// packer turns the pages of all streams into packed objects. Between the two they take several times the memory,
// and a hub that starts lists on all its members at once, so heavy pages take turns. A turn waits for no member.
type packer struct {
	shapes *shapes
	turns  *semaphore.Weighted
}

func newPacker() *packer {
	return &packer{shapes: newShapes(), turns: semaphore.NewWeighted(int64(goruntime.GOMAXPROCS(0)))}
}

// packPage returns a page's objects, and where the list goes on.
func (p *packer) packPage(ctx context.Context, arrived page) ([]*packed, metav1.ListMeta, error) {
	if arrived.size > lightPage {
		if err := p.turns.Acquire(ctx, 1); err != nil {
			return nil, metav1.ListMeta{}, err
		}
		defer p.turns.Release(1)
	}
	list, err := arrived.decode()
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	place, err := meta.ListAccessor(list)
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	listed, err := ObjectsOf(list)
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	objects := make([]*packed, len(listed))
	for i, object := range listed {
		objects[i] = p.shapes.pack(object)
	}
	return objects, metav1.ListMeta{ResourceVersion: place.GetResourceVersion(), Continue: place.GetContinue()}, nil
}

func (s *stream) relist(ctx context.Context, limit int64) error {
	var objects []*packed
	var weight int
	for options := (metav1.ListOptions{LabelSelector: s.key.labels, FieldSelector: s.key.fields, Limit: limit}); weight <= heaviestStream; {
		request, cancel := context.WithTimeout(ctx, listTimeout)
		arrived, err := s.list(request, options)
		cancel()
		if err != nil {
			return err
		}
		listed, place, err := s.packPage(ctx, arrived)
		if err != nil {
			return err
		}
		// Empty pages count too, so that they come to an end.
		weight += leastWeight
		for _, object := range listed {
			objects, weight = append(objects, object), weight+object.weight()
		}
		if options.Continue = place.Continue; options.Continue == "" && weight <= heaviestStream {
			s.replace(objects, place.ResourceVersion)
			return nil
		}
	}
	return errTooMuch
}
