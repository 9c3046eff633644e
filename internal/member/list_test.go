package member

import (
	"context"
	"errors"
	goruntime "runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// slowPage takes a second to decode, and names a next page.
func slowPage(size int, begin func()) page {
	return page{size: size, decode: func() (runtime.Object, error) {
		begin()
		time.Sleep(time.Second)
		return &corev1.ConfigMapList{ListMeta: metav1.ListMeta{Continue: "more"}}, nil
	}}
}

func TestHeavyPagesTakeTurnsAndOneWorkspaceCannotHaveThemAll(t *testing.T) {
	for name, c := range map[string]struct {
		size     int
		sameLine bool
		waits    time.Duration
	}{
		"a light page waits for none":                   {lightPage, true, 0},
		"a heavy one waits behind its own workspace's":  {lightPage + 1, true, 10 * time.Second},
		"another workspace's waits for the next to end": {lightPage + 1, false, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, cores, start := newPacker(), goruntime.GOMAXPROCS(0), time.Now()
				pack := func(workspace string, arrived page) {
					if _, _, err := p.packPage(t.Context(), workspace, arrived); err != nil {
						t.Error(err)
					}
				}
				var begun atomic.Int64
				var lists sync.WaitGroup
				for range 10 * cores {
					lists.Go(func() { pack("busy", slowPage(lightPage+1, func() { begun.Add(1) })) })
				}
				if synctest.Wait(); begun.Load() != int64(cores) {
					t.Errorf("%d heavy pages are being decoded on %d cores", begun.Load(), cores)
				}
				workspace := "busy"
				for !c.sameLine && p.lineOf(workspace) == p.lineOf("busy") {
					workspace += "+"
				}
				pack(workspace, slowPage(c.size, func() {
					if waited := time.Since(start); waited != c.waits {
						t.Errorf("it waited %s, want %s", waited, c.waits)
					}
				}))
				lists.Wait()
			})
		})
	}
}

func TestAListIsGivenUpOnceTheMemberHasTakenTooLongOverAllItsPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := 0
		s := &stream{packer: newPacker(), list: func(ctx context.Context, _ metav1.ListOptions) (page, error) {
			sleep(ctx, 7*time.Second)
			return slowPage(0, func() { pages++ }), ctx.Err()
		}}

		err := s.relist(t.Context(), pageSize)

		if want := int(listTimeout / (7 * time.Second)); !errors.Is(err, context.DeadlineExceeded) || pages != want {
			t.Errorf("the list ended with %v after %d pages, want its deadline after %d", err, pages, want)
		}
	})
}
