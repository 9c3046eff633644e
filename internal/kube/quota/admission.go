package quota

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	"k8s.io/kubernetes/pkg/quota/v1/install"

	"github.com/atoll-dev/atoll/internal/store"
)

// Handles accepts the operations that can raise a use.
func (q *Quotas) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// Validate refuses a write that would exceed a quota. It must run after every other check.
func (q *Quotas) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	scope := collection{store.WorkspaceFrom(ctx), a.GetNamespace(), a.GetResource().GroupResource()}
	if _, ignored := install.DefaultIgnoredResources()[scope.resource]; ignored || scope.namespace == "" || scope.resource == corev1.Resource("namespaces") {
		return nil
	}
	quotas := q.table.List(q.runtime.View(ctx), scope.workspace, scope.namespace)
	if len(quotas) == 0 {
		return nil
	}
	lock := scope.workspace + "/" + scope.namespace
	q.locks.LockKey(lock)
	// Unlocking cannot fail.
	defer func() { _ = q.locks.UnlockKey(lock) }()
	return q.check(ctx, a, scope, quotas)
}

func (q *Quotas) check(ctx context.Context, a admission.Attributes, scope collection, stored []*corev1.ResourceQuota) error {
	c := &census{pass: q.runtime.View(ctx), catalog: q.catalog, workspace: scope.workspace, coming: q.admitted.objects(scope)}
	evaluators, err := c.coreEvaluators()
	if err != nil {
		return err
	}
	evaluator := c.evaluatorOf(scope.resource, evaluators)
	if !evaluator.Handles(a) {
		return nil
	}
	// A request that has ended is no longer among the coming, so its object must be in the cache.
	if err := q.runtime.Store().Sync(ctx); err != nil {
		return err
	}
	name := a.GetObject().(metav1.Object).GetName()
	delete(c.coming, name)
	quotas := make([]corev1.ResourceQuota, len(stored))
	for i, quota := range stored {
		quotas[i] = *quota
		if quotas[i].Status, err = c.status(quota, evaluator); err != nil {
			return err
		}
	}
	if _, err := resourcequota.CheckRequest(quotas, a, evaluator, nil); err != nil || a.IsDryRun() {
		return err
	}
	q.admitted.add(admittedWrite{request: ctx, scope: scope, name: name, object: a.GetObject().DeepCopyObject()})
	return nil
}

// collection is one resource in one namespace.
type collection struct {
	workspace, namespace string
	resource             schema.GroupResource
}

// admitted holds the writes that passed the check, until their requests end.
type admitted struct {
	mu     sync.Mutex
	writes []admittedWrite
}

type admittedWrite struct {
	request context.Context
	scope   collection
	name    string
	object  runtime.Object
}

func (a *admitted) add(write admittedWrite) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writes = append(a.writes, write)
}

func (a *admitted) objects(scope collection) map[string]runtime.Object {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writes = slices.DeleteFunc(a.writes, func(write admittedWrite) bool { return write.request.Err() != nil })
	objects := map[string]runtime.Object{}
	for _, write := range a.writes {
		if write.scope == scope {
			objects[write.name] = write.object
		}
	}
	return objects
}
