package quota

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	upstream "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// countPrefix starts the name of a limit on the number of any resource's objects.
const countPrefix = "count/"

// census measures what a workspace holds.
type census struct {
	pass      *reconcile.Pass
	catalog   *catalog.Catalog
	workspace string
	// coming are objects of the measured resource that are about to be stored, by name.
	coming map[string]runtime.Object
}

// status measures a quota's use: all of it, or with an evaluator only the part that it covers.
func (c *census) status(quota *corev1.ResourceQuota, only upstream.Evaluator) (corev1.ResourceQuotaStatus, error) {
	evaluators := []upstream.Evaluator{only}
	if only == nil {
		var err error
		if evaluators, err = c.evaluatorsFor(quota); err != nil {
			return corev1.ResourceQuotaStatus{}, err
		}
	}
	used, err := upstream.CalculateUsage(quota.Namespace, quota.Spec.Scopes, quota.Spec.Hard, generic.NewRegistry(evaluators), quota.Spec.ScopeSelector)
	return corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: used}, err
}

func (c *census) evaluatorsFor(quota *corev1.ResourceQuota) ([]upstream.Evaluator, error) {
	evaluators, err := c.coreEvaluators()
	for name := range quota.Spec.Hard {
		if counted, ok := strings.CutPrefix(string(name), countPrefix); ok {
			resource := schema.ParseGroupResource(counted)
			if _, served := c.catalog.KindServedAs(c.pass, c.workspace, resource); served {
				evaluators = append(evaluators, c.evaluatorOf(resource, evaluators))
			}
		}
	}
	return evaluators, err
}

func (c *census) coreEvaluators() ([]upstream.Evaluator, error) {
	return core.NewEvaluators(c.lister, nil, func(resource schema.GroupVersionResource) bool { return resource.Group == corev1.GroupName })
}

// evaluatorOf returns a resource's evaluator from among some, or one that counts its objects.
func (c *census) evaluatorOf(resource schema.GroupResource, among []upstream.Evaluator) upstream.Evaluator {
	for _, evaluator := range among {
		if evaluator.GroupResource() == resource {
			return evaluator
		}
	}
	return generic.NewObjectCountEvaluator(resource, generic.ListResourceUsingListerFunc(c.lister, resource.WithVersion("")), "")
}

func (c *census) lister(resource schema.GroupVersionResource) (cache.GenericLister, error) {
	return lister{census: c, resource: resource.GroupResource()}, nil
}

// lister answers the one call that evaluators make: ByNamespace, then List.
type lister struct {
	cache.GenericLister

	census    *census
	resource  schema.GroupResource
	namespace string
}

func (l lister) ByNamespace(namespace string) cache.GenericNamespaceLister {
	l.namespace = namespace
	return l
}

func (l lister) List(labels.Selector) ([]runtime.Object, error) {
	c := l.census
	var objects []runtime.Object
	for _, object := range c.coming {
		objects = append(objects, object)
	}
	kind, served := c.catalog.KindServedAs(c.pass, c.workspace, l.resource)
	if !served {
		return objects, nil
	}
	for _, stored := range c.pass.Objects(kind.Resource, c.workspace, l.namespace) {
		if c.coming[stored.Key.Name] != nil {
			continue
		}
		object, err := measurable(stored)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// measurable decodes the kinds whose content counts. Of the others only the number does.
func measurable(stored *store.Object) (runtime.Object, error) {
	switch stored.Resource {
	case store.Resource{Name: "pods"}:
		return store.Decode[*corev1.Pod](stored)
	case store.Resource{Name: "services"}:
		return store.Decode[*corev1.Service](stored)
	case store.Resource{Name: "persistentvolumeclaims"}:
		return store.Decode[*corev1.PersistentVolumeClaim](stored)
	}
	return &metav1.PartialObjectMetadata{}, nil
}
