package rollouts

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// deriveRuns has members' ledgers remember the Jobs of a revision for as long as the history has it, so that
// going back to it runs none of them twice. A revision that cannot be read is not delivered either.
func (f *Feature) deriveRuns(pass *reconcile.Pass, key revisionKey) error {
	if _, kept := f.kept.Get(pass, key); !kept {
		return nil
	}
	items, _ := f.shelf(key.rollout).Index(key.digest)
	for name, item := range items {
		if id, _ := idOf(name); id.Group != "batch" || id.Kind != "Job" {
			continue
		}
		job, _ := f.read(key.rollout, item)
		if uid, _, _ := unstructured.NestedString(job.Body, "metadata", "annotations", manifest.RunAnnotation); uid != "" {
			f.delivery.KeepRun(pass, delivery.Run{Source: sourceOf(key.rollout), Version: key.digest, Job: types.UID(uid)})
		}
	}
	return nil
}

// hasRun reports whether a copy is of a Job in the workspace that the member has run, and may have removed since.
func (f *Feature) hasRun(pass *reconcile.Pass, key Key, c delivery.Copy) bool {
	now, _ := f.frozen.Get(pass, ObjectKey{key, c.Object})
	return now.live.Manifest != nil && f.delivery.HasRun(pass, c.Cluster, types.UID(now.live.Manifest.Annotation(manifest.RunAnnotation)))
}
