package virtual

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// Scope is the API of a virtual workspace that has its own, in place of that of the workspace which it visits.
type Scope struct {
	// BuiltIn and Custom are the resources that its discovery shows.
	BuiltIn []schema.GroupResource
	Custom  []catalog.Defined
	// Find returns the custom resource with which a request is served, as it is now, and whether there still is one.
	Find func(*reconcile.Pass, schema.GroupResource) (catalog.Defined, bool)
}

type scopeKey struct{}

// WithScope returns the context of a request that is served within a scope.
func WithScope(ctx context.Context, scope Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// ScopeFrom returns the scope of a request, and whether it has one.
func ScopeFrom(ctx context.Context) (Scope, bool) {
	scope, ok := ctx.Value(scopeKey{}).(Scope)
	return scope, ok
}
