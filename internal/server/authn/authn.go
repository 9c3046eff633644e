// Package authn tells who sent a request: the hub itself, the holder of a client certificate, or the
// bearer of a token. Users are the same in every workspace, but a service account's token is valid
// only in its own.
package authn

import (
	"net/http"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/group"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/request/union"
	"k8s.io/apiserver/pkg/authentication/request/websocket"
	tokenunion "k8s.io/apiserver/pkg/authentication/token/union"
	"k8s.io/apiserver/pkg/authentication/user"
)

// HubUser is the name under which the hub's own controllers write.
const HubUser = "system:atoll"

// Audiences returns the audiences that a token must name to be used with the hub.
func Audiences() authenticator.Audiences {
	return authenticator.Audiences{"https://kubernetes.default.svc.cluster.local", "https://kubernetes.default.svc"}
}

// Bearer authenticates requests by any of several kinds of token.
func Bearer(tokens ...authenticator.Token) authenticator.Request {
	anyToken := tokenunion.New(tokens...)
	return group.NewAuthenticatedGroupAdder(union.New(bearertoken.New(anyToken), websocket.NewProtocolAuthenticator(anyToken)))
}

// New returns the hub's authenticator. A request without credentials is refused unless it is public.
func New(certificates, bearer authenticator.Request) authenticator.Request {
	credentials := union.New(group.NewAuthenticatedGroupAdder(certificates), bearer)
	return authenticator.RequestFunc(func(r *http.Request) (response *authenticator.Response, ok bool, err error) {
		from := callerFrom(r.Context())
		if from.inProcess {
			response, ok = &authenticator.Response{User: &user.DefaultInfo{Name: HubUser, Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}}, true
		} else if response, ok, err = credentials.AuthenticateRequest(r); !ok && err == nil && from.public {
			response, ok = &authenticator.Response{User: &user.DefaultInfo{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}}, true
		}
		if ok {
			from.user = response.User
		}
		return response, ok, err
	})
}
