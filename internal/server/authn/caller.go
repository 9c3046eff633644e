package authn

import (
	"context"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// caller is who really sent a request, whomever it impersonates.
type caller struct {
	inProcess bool
	public    bool
	user      user.Info
}

type callerKey struct{}

func callerFrom(ctx context.Context) *caller {
	if from, ok := ctx.Value(callerKey{}).(*caller); ok {
		return from
	}
	return &caller{}
}

// WithCaller prepares a request's context for authentication. A public request needs no credentials.
func WithCaller(ctx context.Context, public bool) context.Context {
	return context.WithValue(ctx, callerKey{}, &caller{inProcess: callerFrom(ctx).inProcess, public: public})
}

// IsPublic reports whether anyone may make the request.
func IsPublic(ctx context.Context) bool { return callerFrom(ctx).public }

// AsHub marks the context of a request that the hub sends to itself. No header can do that.
func AsHub(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, &caller{inProcess: true})
}

// IsHub reports whether the hub sent the request to itself.
func IsHub(ctx context.Context) bool { return callerFrom(ctx).inProcess }

// Caller returns the user who authenticated, before any impersonation.
func Caller(ctx context.Context) user.Info { return callerFrom(ctx).user }

// IsImpersonated reports whether u is the user that the request's caller impersonates.
func IsImpersonated(ctx context.Context, u user.Info) bool {
	acting, _ := request.UserFrom(ctx)
	caller := Caller(ctx)
	return caller != nil && acting != caller && acting != nil && acting.GetName() == u.GetName()
}
