// Package virtual declares what a feature hands to the server to have a virtual workspace: a door at
//
//	/services/<service>/<argument>/clusters/<workspace ID or *>/...
//
// through which a controller reaches other teams' workspaces, with rights that come from its role and
// not from their RBAC.
package virtual

import (
	"context"

	"k8s.io/apiserver/pkg/endpoints/request"
)

// Wildcard in place of a workspace asks for all that the service shows.
const Wildcard = "*"

// Service is one kind of virtual workspace.
type Service struct {
	// Home returns the ID of the workspace whose service accounts may come through the door.
	Home func(argument string) string
	// Enter gets the context of an authenticated request, whose workspace is Home. It returns the context
	// to serve the request in, with the workspace and the user to act as, or a refusal. The request is
	// then authorized as any other.
	Enter func(ctx context.Context, argument, workspace string, info *request.RequestInfo) (context.Context, error)
}
