// Package proxy serves a Cluster's proxy subresource, which passes any request on to its member.
//
// The workspace's RBAC decides on the inner request, as if it were made to the workspace. The member then
// decides for the workspace's identity, and is told who called. Nothing of the caller's credentials passes.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/store"
)

// answerTimeout is how long a member may take to begin an answer: a little more than its own limit.
const answerTimeout = 65 * time.Second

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
	connection, err := p.connection(ctx, key, needed[0].Namespace)
	if err != nil {
		return err
	}
	if err := p.forward(w, inner.WithContext(ctx), connection); err != nil {
		return unavailable(key.Name, cause(err))
	}
	return nil
}

// connection never fails with 404, which a client would take to be about the object that it asked for.
func (p *Proxy) connection(ctx context.Context, key store.Key, namespace string) (*member.Connection, error) {
	found, exists := p.members.Get(p.runtime.View(ctx), key)
	if !found.Reachable || !covers(found, namespace) {
		settled, err := p.runtime.Settled(ctx, key.Workspace)
		if err != nil {
			return nil, unavailable(key.Name, err.Error())
		}
		found, exists = p.members.Get(settled, key)
	}
	switch {
	case !exists:
		return nil, forbidden("this workspace has no cluster " + key.Name)
	case !covers(found, namespace):
		return nil, forbidden(fmt.Sprintf("cluster %s: this workspace does not have the namespace %s there", key.Name, namespace))
	case found.Reachable:
		return found.Connection, nil
	case found.Problem != "":
		return nil, unavailable(key.Name, found.Problem)
	default:
		return nil, unavailable(key.Name, "the hub has yet to reach it")
	}
}

var errRejected = errors.New("the member does not accept the hub's credentials")

// forward has the member answer a request. If it returns an error, it has written nothing.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, connection *member.Connection) (failure error) {
	server, err := url.Parse(connection.Config().Host)
	if err != nil {
		return err
	}
	// Streams end with the workspace's access to the member.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(connection.Context(), cancel)()
	late := time.AfterFunc(answerTimeout, cancel)
	defer late.Stop()
	as, err := p.accountOn(ctx, connection)
	if err != nil {
		return err
	}
	proxy := httputil.ReverseProxy{
		Transport: connection, BufferPool: relay.Buffers{}, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.SetURL(server)
			pr.SetXForwarded()
			as.present(pr.Out.Header, callerOf(ctx))
			if id, audited := audit.AuditIDFrom(ctx); audited {
				pr.Out.Header.Set("Audit-ID", string(id))
			}
		},
		ModifyResponse: func(response *http.Response) error {
			late.Stop()
			if response.StatusCode == http.StatusUnauthorized {
				// The caller would think that its own were meant.
				return errRejected
			}
			relay.Contain(w.Header(), response.Header)
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
	return failure
}

// cause leaves out addresses, which a team that was lent the member is not to know.
func cause(err error) string {
	for _, plain := range []error{errRejected, egress.ErrRedirect} {
		if errors.Is(err, plain) {
			return plain.Error()
		}
	}
	return "the member does not answer"
}

func unavailable(cluster, why string) error {
	return apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s: %s", cluster, why))
}

func forbidden(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: message}}
}
