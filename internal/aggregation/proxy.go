package aggregation

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// maxWaiting is how many requests may wait for one server's answer.
	maxWaiting = 256
	// maxOwnAnswer bounds an answer to one of the hub's controllers.
	maxOwnAnswer = 8 << 20
	// answerTimeout is how long a server may take to begin an answer. It is within the hub's own limit on a
	// request, which would end it with a 504.
	answerTimeout = 55 * time.Second
)

// Forward returns the handler of a group version that an APIService of the context's workspace has, or nil.
func (a *Aggregation) Forward(ctx context.Context, version schema.GroupVersion) http.Handler {
	view, workspace := a.runtime.View(ctx), store.WorkspaceFrom(ctx)
	service, exists := a.services.Get(view, store.Key{Workspace: workspace, Name: version.Version + "." + version.Group})
	if !exists || service.Spec.Service == nil {
		return nil
	}
	// The hub's controllers must reach the objects that it stores, and an inert service hides nothing.
	if inert := a.isInert(view, workspace, service); inert || authn.IsHub(ctx) {
		info, _ := request.RequestInfoFrom(ctx)
		for _, kind := range a.catalog.Kinds(view, workspace) {
			if kind.Group == version.Group && slices.Contains(kind.Versions, version.Version) && (inert || info == nil || info.Resource == kind.Resource.Name) {
				return nil
			}
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := a.forward(w, r, workspace, service); err != nil {
			// Whoever may use the API need not be allowed to know its Service.
			failure := apierrors.NewServiceUnavailable(fmt.Sprintf("the server of %s is unavailable: %v", version, err))
			failure.ErrStatus.Details = &metav1.StatusDetails{Group: version.Group}
			responsewriters.ErrorNegotiated(failure, scheme.Codecs, schema.GroupVersion{Version: "v1"}, w, r)
		}
	})
}

// forward has a server answer a request. If it returns an error, it has written nothing.
func (a *Aggregation) forward(w http.ResponseWriter, r *http.Request, workspace string, service *apiService) (failure error) {
	view, t := a.runtime.View(r.Context()), targetOf(workspace, service)
	unavailable := fmt.Errorf("see the status of apiservice %s", service.Name)
	found, probed := a.finding(view, workspace, service)
	if !probed || found.unavailable != "" {
		return unavailable
	}
	address := found.passed[rand.IntN(len(found.passed))]
	l, release, err := a.linkTo(t)
	if err != nil {
		return unavailable
	}
	defer release()
	answered := sync.OnceFunc(func() { l.waiting.Add(-1) })
	defer answered()
	if l.waiting.Add(1) > maxWaiting {
		return errors.New("too many requests are waiting for it")
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	late := time.AfterFunc(patience(ctx), cancel)
	defer late.Stop()

	proxy := httputil.ReverseProxy{
		Transport: l, BufferPool: relay.Buffers{}, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) { addressTo(p, address) },
		ModifyResponse: func(response *http.Response) error {
			answered()
			if !late.Stop() {
				return context.DeadlineExceeded
			}
			if authn.IsHub(ctx) {
				// The hub's controllers hold a whole answer in memory.
				response.Body = http.MaxBytesReader(nil, response.Body, maxOwnAnswer)
			}
			relay.Contain(w.Header(), response.Header)
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if failure = unavailable; errors.Is(err, egress.ErrRedirect) {
				failure = err
			} else if r.Context().Err() == nil {
				a.failed.Wake(store.Key{Workspace: workspace, Name: service.Name})
			}
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
	return failure
}

// patience leaves time to answer before a shorter limit that the caller has set.
func patience(ctx context.Context) time.Duration {
	if deadline, limited := ctx.Deadline(); limited {
		return min(answerTimeout, time.Until(deadline)*19/20)
	}
	return answerTimeout
}

func addressTo(p *httputil.ProxyRequest, address string) {
	p.Out.URL.Scheme, p.Out.URL.Host, p.Out.Host = "https", address, ""
	if strings.HasPrefix(p.Out.URL.Path, "/openapi/") {
		// The hash is the hub's, and a server answers one that it does not know with a redirect.
		p.Out.URL.RawQuery = ""
	}
	p.SetXForwarded()
	caller, _ := request.UserFrom(p.In.Context())
	setCaller(p.Out.Header, caller)
	if id, audited := audit.AuditIDFrom(p.In.Context()); audited {
		p.Out.Header.Set("Audit-ID", string(id))
	}
}
