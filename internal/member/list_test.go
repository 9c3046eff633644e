package member

import (
	"errors"
	goruntime "runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestHeavyPagesAreDecodedInTurnsAndALightOneWaitsForNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, cores, finish := newPacker(), goruntime.GOMAXPROCS(0), make(chan struct{})
		var begun atomic.Int64
		var lists sync.WaitGroup
		for range 3 * cores {
			lists.Go(func() {
				_, _, _ = p.packPage(t.Context(), page{size: lightPage + 1, decode: func() (runtime.Object, error) {
					begun.Add(1)
					<-finish
					return nil, errors.New("a failure ends its turn too")
				}})
			})
		}
		synctest.Wait()
		if begun.Load() != int64(cores) {
			t.Errorf("%d heavy pages are being decoded on %d cores", begun.Load(), cores)
		}

		objects, place, err := p.packPage(t.Context(), page{size: lightPage, decode: func() (runtime.Object, error) {
			return &corev1.ConfigMapList{ListMeta: metav1.ListMeta{Continue: "more"}, Items: make([]corev1.ConfigMap, 2)}, nil
		}})
		if err != nil || len(objects) != 2 || place.Continue != "more" {
			t.Errorf("the light page gave %d objects, %+v and %v", len(objects), place, err)
		}

		close(finish)
		lists.Wait()
		if begun.Load() != int64(3*cores) {
			t.Errorf("%d of %d heavy pages had a turn", begun.Load(), 3*cores)
		}
	})
}
