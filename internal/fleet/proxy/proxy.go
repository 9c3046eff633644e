// Package proxy serves a Cluster's proxy subresource, which passes any request on to its member.
//
// The workspace's RBAC decides on the inner request, as if it were made to the workspace. The member then
// decides for the workspace's identity, and is told who called. Nothing of the caller's credentials passes.
package proxy

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/store"
)

// Proxy serves the proxies of all Clusters.
type Proxy struct {
	runtime    *reconcile.Runtime
	members    *member.Table
	authorizer authorizer.Authorizer
	// accounts holds an account by *member.Connection.
	accounts *cache.LRUExpireCache

	open *openRequests
}

// New returns the handler of the subresource.
func New(r *reconcile.Runtime, members *member.Table, a authorizer.Authorizer) *Proxy {
	return &Proxy{runtime: r, members: members, authorizer: a, accounts: cache.NewLRUExpireCache(accountsInMemory), open: newOpenRequests(r, members)}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := p.serve(w, r)
	if err == nil {
		return
	}
	// kubectl begins with discovery, of whose failure it shows the warnings and not the message.
	if warning, bad := utilnet.NewWarningHeader(299, "", err.Error()); bad == nil && strings.HasSuffix(r.URL.Path, "/proxy/api") {
		w.Header().Add("Warning", warning)
	}
	relay.Fail(w, err)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) error {
	outer, _ := request.RequestInfoFrom(r.Context())
	key := store.Key{Workspace: store.WorkspaceFrom(r.Context()), Name: outer.Name}
	inner, err := innerRequest(r, key.Name)
	if err != nil {
		return err
	}
	needed, err := rightsFor(inner)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if err := p.authorize(r.Context(), needed...); err != nil {
		return err
	}
	// It counts as open before the member is read, so that no later change of scope can miss it.
	ctx, done, ok := p.open.add(r.Context(), key, needed[0].Namespace)
	if !ok {
		return apierrors.NewTooManyRequests(fmt.Sprintf("cluster %s: this workspace has %d requests open there already", key.Name, maxOpen), 1)
	}
	defer done()
	found, err := p.reach(ctx, key, needed[0].Namespace)
	if err != nil {
		return err
	}
	return p.forward(w, inner.WithContext(ctx), passage{Member: found, cluster: key.Name, asked: needed[0]})
}

// reach never fails with 404, which a client would take to be about the object that it asked for.
func (p *Proxy) reach(ctx context.Context, key store.Key, namespace string) (member.Member, error) {
	found, exists := p.members.Get(p.runtime.View(ctx), key)
	// A revocation counts from the moment that it is stored.
	if !found.Reachable || found.Scope != nil {
		settled, err := p.runtime.Settled(ctx, key.Workspace)
		if err != nil {
			return found, unavailable(key.Name, err.Error())
		}
		found, exists = p.members.Get(settled, key)
	}
	switch {
	case !exists:
		return found, forbidden("this workspace has no cluster " + key.Name)
	case !covers(found, namespace):
		return found, outOfScope(key.Name, "does not have the namespace "+namespace+" there", nil)
	case found.Reachable:
		return found, nil
	case found.Problem != "":
		return found, unavailable(key.Name, found.Problem)
	default:
		return found, store.RetryShortly("cluster " + key.Name + ": the hub has yet to reach it")
	}
}

func unavailable(cluster, why string) error {
	return apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s: %s", cluster, why))
}

func forbidden(message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: message,
	}}
}

// outOfScope refuses what lies outside the workspace's namespaces, and names those in which to ask instead.
func outOfScope(cluster, what string, instead []string) error {
	refusal := forbidden(fmt.Sprintf("cluster %s: this workspace %s", cluster, what))
	refusal.ErrStatus.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: fleetv1.CauseOutOfScope, Message: strings.Join(instead, " ")}}}
	return refusal
}
