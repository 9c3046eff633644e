package sharing

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// openWatch is a provider's watch. Consumers' bindings decide what it shows; this ends it when the provider's own
// standing does.
type openWatch struct {
	call
	// request is the context as it came in.
	request context.Context
	end     context.CancelFunc
}

// keepWatch returns the context in which a provider's watch is served.
func (s *Sharing) keepWatch(ctx context.Context, c call) context.Context {
	served, end := context.WithCancel(ctx)
	watch := &openWatch{call: c, request: ctx, end: end}
	s.watches.Set(watch, struct{}{})
	context.AfterFunc(served, func() { s.watches.Delete(watch) })
	return served
}

// checkWatch ends a watch whose export is gone, or which a maximal permission policy no longer allows.
func (s *Sharing) checkWatch(pass *reconcile.Pass, w *openWatch) error {
	export, exists := s.exports.Get(pass, w.from.Key)
	if !exists || offerOf(w.from.Workspace, export) != w.from {
		w.end()
		return nil
	}
	resource, _ := s.show(pass, export, w.resource())
	for _, o := range resource.owners {
		// The authorizer subscribes to nothing.
		for _, name := range []string{"roles", "rolebindings", "clusterroles", "clusterrolebindings"} {
			pass.Objects(store.Resource{Group: rbacv1.GroupName, Name: name}, o.workspace, "")
		}
	}
	if len(resource.owners) > 0 && s.checkClaim(w.request, w.call, resource) != nil {
		w.end()
	}
	return nil
}
