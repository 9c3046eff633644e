package agent

import (
	"context"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/member/removal"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// handler answers the requests that come through the tunnel.
type handler struct {
	member *rest.Config
	keeper *keeper
	log    *slog.Logger
	// shared has one HTTP/2 connection, and apart speaks HTTP/1.1.
	shared, apart http.Handler
	complaints    rate.Sometimes
	removed       atomic.Bool
}

func newHandler(member *rest.Config, keeper *keeper, logger *slog.Logger) (*handler, error) {
	h := &handler{member: member, keeper: keeper, log: logger, complaints: rate.Sometimes{Interval: time.Minute}}
	server, _, err := rest.DefaultServerUrlFor(member)
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(member)
	config.DisableCompression = true
	if h.shared, err = h.proxyTo(server, config); err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	h.apart, err = h.proxyTo(server, config)
	return h, err
}

func (h *handler) proxyTo(server *url.URL, config *rest.Config) (http.Handler, error) {
	transport, err := rest.TransportFor(config)
	return &httputil.ReverseProxy{
		Transport: transport, BufferPool: relay.Buffers{}, ErrorLog: log.New(io.Discard, "", 0), ErrorHandler: h.noAnswer,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(server)
			// The transport adds the agent's credentials only where there are none.
			p.Out.Header.Del("Authorization")
		},
	}, err
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Host == tunnel.MemberHost && relay.NeedsOwnSocket(r):
		relay.Pass(w, r, h.apart)
	case r.Host == tunnel.MemberHost:
		relay.Pass(w, r, h.shared)
	case r.Host == tunnel.AgentHost && r.Method == http.MethodDelete && r.URL.Path == tunnel.InstallationPath:
		h.remove(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (h *handler) noAnswer(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		h.complaints.Do(func() { h.log.Warn("No answer from the member's API server", "cause", err) })
	}
	w.Header().Set(tunnel.NoAnswerHeader, "true")
	w.WriteHeader(http.StatusBadGateway)
}

// remove deletes what joining made. Once it has begun, it does not depend on the tunnel.
func (h *handler) remove(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), requestTimeout)
	defer cancel()
	if err := removal.DeleteTogether(ctx, h.member, h.keeper.known().installed); err != nil {
		relay.Fail(w, apierrors.NewInternalError(err))
		return
	}
	h.removed.Store(true)
	h.log.Info("Removed the agent and its account, since the cluster is being unjoined")
	w.WriteHeader(http.StatusNoContent)
}
