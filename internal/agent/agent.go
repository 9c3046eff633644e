// Package agent runs on a member that the hub cannot dial. It keeps a tunnel open to the hub, and passes
// the hub's requests to the member's API server with its own credentials, which go nowhere else.
//
// It understands none of those requests, so it need not change when the hub's features do. All that it
// remembers is in one Secret on the member, which it reads before each attempt to connect: it can be
// killed at any point, and several can run at once.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/version"
)

const (
	firstRetry = 200 * time.Millisecond
	lastRetry  = 8 * time.Second
	// requestTimeout bounds each of the agent's own requests to the member.
	requestTimeout = 15 * time.Second
)

// Options say where an agent runs.
type Options struct {
	// Member reaches the member's API server, as whom the hub will act there.
	Member *rest.Config
	// Secret holds the agent's Settings.
	Secret types.NamespacedName
	Log    *slog.Logger
}

type agent struct {
	log     *slog.Logger
	keeper  *keeper
	handler *handler
}

// Run serves the hub until ctx ends, or the hub has had the agent remove itself.
func Run(ctx context.Context, options Options) error {
	own := rest.CopyConfig(options.Member)
	own.Timeout = requestTimeout
	client, err := corev1client.NewForConfig(own)
	if err != nil {
		return fmt.Errorf("the member's credentials: %w", err)
	}
	a := &agent{log: options.Log, keeper: &keeper{secrets: client.Secrets(options.Secret.Namespace), name: options.Secret, log: options.Log}}
	if a.handler, err = newHandler(options.Member, a.keeper, options.Log); err != nil {
		return fmt.Errorf("the member's credentials: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer stop()
	renewing.Go(func() { a.keeper.keepRenewed(ctx) })
	a.stayConnected(ctx)
	return nil
}

// backoff returns the pauses between attempts. Their jitter keeps a hub's agents from returning all at once.
func backoff() wait.DelayFunc {
	return wait.Backoff{Duration: firstRetry, Factor: 2, Jitter: 0.5, Cap: lastRetry, Steps: math.MaxInt}.DelayFunc()
}

func (a *agent) stayConnected(ctx context.Context) {
	delay, told := backoff(), ""
	for {
		lasted, err := a.serve(ctx)
		if ctx.Err() != nil || a.handler.removed.Load() {
			return
		}
		if lasted > lastRetry {
			delay = backoff()
		}
		if lasted > 0 || err.Error() != told {
			told = err.Error()
			a.log.Warn("Not connected to the hub; trying again", "cause", told)
		}
		pause(ctx, delay())
	}
}

// serve opens one tunnel, and returns how long it lasted and why it ended.
func (a *agent) serve(ctx context.Context) (time.Duration, error) {
	state, err := a.keeper.current(ctx)
	if err != nil {
		return 0, err
	}
	streams, err := state.hub.Connect(ctx, state.certificate, Version())
	if err != nil {
		return 0, fmt.Errorf("opening a tunnel: %w", err)
	}
	a.log.Info("Connected to the hub", "url", state.hub.URL)
	began := time.Now()
	server := &http.Server{Handler: a.handler, ErrorLog: log.New(io.Discard, "", 0)}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = streams.Close() })()
	if err = server.Serve(streams); errors.Is(err, io.EOF) {
		return time.Since(began), errors.New("the hub closed the tunnel")
	}
	return time.Since(began), fmt.Errorf("the tunnel broke: %w", err)
}

// Version returns the version of this program.
func Version() string {
	return version.Get().Version
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
