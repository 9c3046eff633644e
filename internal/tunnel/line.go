package tunnel

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
	"k8s.io/client-go/util/connrotation"

	"github.com/atoll-dev/atoll/internal/egress"
)

const (
	// grace is how long a request waits for an agent to connect, so that a reconnect is no outage.
	grace = 3 * time.Second
	// maxSessions leaves room for a few replicas of an agent, and for tunnels that have yet to be found dead.
	maxSessions = 4
)

// Requests on a Line fail with these where they do not reach the member.
var (
	ErrNoAgent  = errors.New("its agent is not connected to the hub")
	ErrNoAnswer = errors.New("its agent is connected, but gets no answer from the API server")
)

// Line is the hub's end of one Cluster's tunnels: an HTTP transport that outlives each of them. New
// streams take the newest, and the others stand by.
type Line struct {
	ctx     context.Context
	changed func()
	http    *http.Transport
	streams *connrotation.Dialer

	mu       sync.Mutex
	sessions []*session
	// arrived is closed, and replaced, when a session is added.
	arrived chan struct{}
}

type session struct {
	*yamux.Session
	version string
}

// NewLine returns a line that calls changed when a tunnel opens or breaks. It closes them all when ctx ends.
func NewLine(ctx context.Context, changed func()) *Line {
	l := &Line{ctx: ctx, changed: changed, arrived: make(chan struct{})}
	l.streams = connrotation.NewDialer(l.open)
	l.http = &http.Transport{DialContext: l.dial, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second}
	return l
}

// RoundTrip sends a request for MemberHost or AgentHost. It implements http.RoundTripper.
func (l *Line) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := egress.RefuseRedirects(l.http).RoundTrip(req)
	if err == nil && resp.Header.Get(NoAnswerHeader) != "" {
		_ = resp.Body.Close()
		return nil, ErrNoAnswer
	}
	return resp, err
}

// CloseConnections ends every request to the member, and leaves the tunnels open.
func (l *Line) CloseConnections() { l.streams.CloseAll() }

// AgentVersion returns what the agent says its version is, or "" while there is none.
func (l *Line) AgentVersion() string {
	if s, _ := l.newest(); s != nil {
		return s.version
	}
	return ""
}

// add keeps a session until it breaks, the line ends or its certificate expires.
func (l *Line) add(s *session, expires time.Time) {
	l.mu.Lock()
	if l.sessions = append(l.sessions, s); len(l.sessions) > maxSessions {
		go l.sessions[0].Close()
		l.sessions = l.sessions[1:]
	}
	close(l.arrived)
	l.arrived = make(chan struct{})
	l.mu.Unlock()
	// An agent that comes anew may have left a dead tunnel behind.
	l.http.CloseIdleConnections()
	l.changed()

	go func() {
		select {
		case <-s.CloseChan():
		case <-l.ctx.Done():
		case <-time.After(time.Until(expires)):
		}
		l.mu.Lock()
		l.sessions = slices.DeleteFunc(l.sessions, func(other *session) bool { return other == s })
		l.mu.Unlock()
		_ = s.Close()
		l.changed()
	}()
}

func (l *Line) newest() (*session, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range slices.Backward(l.sessions) {
		if !s.IsClosed() {
			return s, nil
		}
	}
	return nil, l.arrived
}

// dial keeps a request to the agent itself from CloseConnections. Its removal makes the member reject it, which is
// a cause for that.
func (l *Line) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); host == AgentHost {
		return l.open(ctx, network, address)
	}
	return l.streams.DialContext(ctx, network, address)
}

func (l *Line) open(ctx context.Context, _, _ string) (net.Conn, error) {
	late := time.After(grace)
	for {
		s, arrived := l.newest()
		if s != nil {
			conn, err := s.Open()
			if err == nil {
				return stream{conn}, nil
			}
			// It is broken, or has run out of streams. Either way the agent must open another.
			_ = s.Close()
			continue
		}
		select {
		case <-arrived:
		case <-late:
			return nil, ErrNoAgent
		case <-l.ctx.Done():
			return nil, ErrNoAgent
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// stream closes as a socket does. Left to itself, yamux lets reads go on until the other side closes too,
// and has Close wait for a tunnel that may be stuck.
type stream struct{ net.Conn }

func (s stream) Close() error {
	go s.Conn.Close()
	return s.SetDeadline(time.Now())
}
