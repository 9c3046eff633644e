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
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/server/stall"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// answerTimeout is how long a member may take to begin an answer: a little more than its own limit.
const answerTimeout = 65 * time.Second

var errRejected = errors.New("the member does not accept the hub's credentials")

// passage is one request that has been authorized, and the member that it is for.
type passage struct {
	member.Member
	cluster string
	asked   authorizer.AttributesRecord
}

// forward has the member answer a request. If it returns an error, it has written nothing.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, to passage) (failure error) {
	server, err := url.Parse(to.Connection.Config().Host)
	if err != nil {
		return to.explain(err)
	}
	// Streams end with the workspace's access to the member.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(to.Connection.Context(), cancel)()
	late := time.AfterFunc(answerTimeout, cancel)
	defer late.Stop()
	as, err := p.accountOn(ctx, to.Connection)
	if err != nil {
		return to.explain(err)
	}
	// An answer that nobody reads fills the socket that it shares with delivery, so it is cut off. But a log goes at
	// its reader's pace, and gets a socket of its own.
	alone := to.asked.Subresource == "log"
	if !alone {
		w = stall.Writer(w)
	}
	relay.Pass(w, r.WithContext(ctx), &httputil.ReverseProxy{
		Transport: to.Connection, BufferPool: relay.Buffers{}, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.SetURL(server)
			pr.SetXForwarded()
			pr.Out.Close = alone
			as.present(pr.Out.Header, callerOf(ctx))
			if id, audited := audit.AuditIDFrom(ctx); audited {
				pr.Out.Header.Set("Audit-ID", string(id))
			}
		},
		ModifyResponse: func(response *http.Response) error {
			late.Stop()
			relay.Contain(w.Header(), response.Header)
			return to.vet(response)
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = to.explain(err) },
	})
	return failure
}

// vet replaces an answer that would mislead the caller, or tell too much.
func (p passage) vet(answer *http.Response) error {
	listsAll := p.asked.ResourceRequest && p.asked.Namespace == "" && (p.asked.Verb == "list" || p.asked.Verb == "watch")
	switch {
	case answer.StatusCode == http.StatusUnauthorized && p.asked.Subresource != "proxy":
		// The caller would think that its own were meant. A proxied Pod or Service speaks for itself.
		return errRejected
	case answer.StatusCode == http.StatusForbidden && listsAll && p.Scope != nil:
		held := "has no namespace there yet"
		if len(p.Scope.Namespaces) > 0 {
			held = "has only the namespaces " + strings.Join(p.Scope.Namespaces, ", ") + " there"
		}
		return outOfScope(p.cluster, fmt.Sprintf("%s, and %v", held, tunnel.Refusal(answer)), p.Scope.Namespaces)
	case answer.StatusCode == http.StatusOK && p.Scope.Granted() && path.Clean(p.asked.Path) == "/api":
		hideAddress(answer)
	}
	return nil
}

// hideAddress replaces the older form of the answer to /api, in which a server says where it is.
func hideAddress(answer *http.Response) {
	const versions = `{"kind":"APIVersions","versions":["v1"],"serverAddressByClientCIDRs":[]}`
	if !strings.Contains(answer.Header.Get("Content-Type"), "as=APIGroupDiscoveryList") {
		_ = answer.Body.Close()
		answer.Header = http.Header{"Content-Type": {"application/json"}}
		answer.Body, answer.ContentLength = io.NopCloser(strings.NewReader(versions)), int64(len(versions))
	}
}

// explain leaves out addresses, which a team that was lent the member is not to know.
func (p passage) explain(err error) error {
	if apierrors.IsForbidden(err) {
		return err
	}
	for _, plain := range []error{errRejected, egress.ErrRedirect, tunnel.ErrNoAgent, tunnel.ErrNoAnswer} {
		if errors.Is(err, plain) {
			return unavailable(p.cluster, plain.Error())
		}
	}
	return unavailable(p.cluster, "the member does not answer")
}
