package member

import (
	"context"
	"hash/maphash"
	goruntime "runtime"
	"time"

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
	// A page asks for a turn from the front of its workspace's line, so that a long line delays no other.
	lines [256]*semaphore.Weighted
}

func newPacker() *packer {
	cores := int64(goruntime.GOMAXPROCS(0))
	p := &packer{shapes: newShapes(), turns: semaphore.NewWeighted(cores)}
	for i := range p.lines {
		p.lines[i] = semaphore.NewWeighted(cores)
	}
	return p
}

func (p *packer) lineOf(workspace string) *semaphore.Weighted {
	return p.lines[maphash.String(p.shapes.seed, workspace)%uint64(len(p.lines))]
}

// packPage returns a page's objects, and where the list goes on.
func (p *packer) packPage(ctx context.Context, workspace string, arrived page) ([]*packed, metav1.ListMeta, error) {
	if arrived.size <= lightPage {
		return p.packNow(arrived)
	}
	for _, gate := range []*semaphore.Weighted{p.lineOf(workspace), p.turns} {
		if err := gate.Acquire(ctx, 1); err != nil {
			return nil, metav1.ListMeta{}, err
		}
		defer gate.Release(1)
	}
	return p.packNow(arrived)
}

func (p *packer) packNow(arrived page) ([]*packed, metav1.ListMeta, error) {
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

// relist gives the member listTimeout for all pages together. The wait for a turn does not count.
func (s *stream) relist(ctx context.Context, limit int64) error {
	var objects []*packed
	weight, patience := 0, listTimeout
	for options := (metav1.ListOptions{LabelSelector: s.key.labels, FieldSelector: s.key.fields, Limit: limit}); weight <= heaviestStream; {
		deadline := time.Now().Add(patience)
		request, cancel := context.WithDeadline(ctx, deadline)
		arrived, err := s.list(request, options)
		cancel()
		if err != nil {
			return err
		}
		patience = time.Until(deadline)
		listed, place, err := s.packPage(ctx, s.key.workspace, arrived)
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
