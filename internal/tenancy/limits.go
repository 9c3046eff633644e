package tenancy

import (
	"context"
	"errors"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apiserver/pkg/admission"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/limits"
	"github.com/atoll-dev/atoll/internal/server/admit"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/store"
)

// checkDepth refuses a child whose path would have more levels than its parent's limit allows.
func (t *Tenancy) checkDepth(ctx context.Context) error {
	parent := store.WorkspaceFrom(ctx)
	levels := strings.Count(t.directory.PathOf(t.runtime.View(ctx), parent), directory.Separator) + 2
	if most := t.runtime.Store().Limit(parent, limits.Depth); int64(levels) > most {
		return limits.Refusal(limits.Depth, most)
	}
	return nil
}

// checkLimitsEdit accepts an update of a LogicalCluster that changes nothing but its limits.
func checkLimitsEdit(a admission.Attributes, old *corev1alpha1.LogicalCluster) error {
	updated, err := admit.Typed[*corev1alpha1.LogicalCluster](a.GetObject())
	if err != nil {
		return err
	}
	for key, value := range updated.Annotations {
		if name, isLimit := strings.CutPrefix(key, limits.AnnotationPrefix); isLimit {
			if _, err := limits.Parse(name, value); err != nil {
				return admission.NewForbidden(a, err)
			}
		}
	}
	for _, cluster := range []*corev1alpha1.LogicalCluster{old, updated} {
		cluster.ManagedFields = nil
		maps.DeleteFunc(cluster.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, limits.AnnotationPrefix) })
	}
	if !equality.Semantic.DeepEqual(old, updated) {
		return admission.NewForbidden(a, errors.New("only the hub writes it, but for the annotations under "+limits.AnnotationPrefix))
	}
	return nil
}
