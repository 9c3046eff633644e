package member

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// Address is where a member is, and how to recognise it.
type Address struct {
	Endpoint string
	// CABundle is PEM. Empty means the system's roots.
	CABundle string
	// ServerName is the name in the member's certificate. Empty means the endpoint's host.
	ServerName string
	// Agent is set, and none of the above, if the member's agent dials the hub. It tells one join from the next.
	Agent string
	// KnownBy is the namespace whose UID is the member's ID. Empty means kube-system.
	KnownBy string
}

// String names the member in a message.
func (a Address) String() string {
	if a.Agent != "" {
		return "the API server behind its agent"
	}
	return a.Endpoint
}

// Credential is a bearer token for a member. One with an agent has none.
type Credential struct {
	Token string
	// Version names this token in a Health, which so never holds the token itself.
	Version string
}

// Connection is the way to one member at one Address. It outlives outages and changes of token.
type Connection struct {
	address   Address
	transport transport
	changed   func(*Connection)
	ctx       context.Context
	cancel    context.CancelFunc
	wake      chan struct{} // asks for a probe now
	stopped   chan struct{} // closed when the last probe has ended
	// pool is the semaphore that its borrowers share. borrowing is set only on a view that As made.
	pool      chan struct{}
	borrowing *borrowing

	mu         sync.RWMutex
	credential Credential
	expectedID string
	health     Health
}

// Connect starts to probe the member at address, and calls changed after each change of Health.
// The Connection lasts until ctx ends or it is closed.
func Connect(ctx context.Context, dialer *egress.Dialer, address Address, credential Credential, changed func(*Connection)) (*Connection, error) {
	c := &Connection{
		address:    address,
		changed:    changed,
		wake:       make(chan struct{}, 1),
		stopped:    make(chan struct{}),
		pool:       make(chan struct{}, pooledRequests),
		credential: credential,
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	var err error
	if address.Agent != "" {
		c.transport = tunnel.NewLine(c.ctx, c.probeSoon)
	} else if c.transport, err = newDirect(dialer, address); err != nil {
		c.cancel()
		return nil, err
	}
	go c.monitor()
	return c, nil
}

// Close ends the Connection and every request on it.
func (c *Connection) Close() {
	c.cancel()
	if c.borrowing == nil {
		<-c.stopped
	}
}

// Context ends when the Connection does. Whatever is built on the Connection should live by it.
func (c *Connection) Context() context.Context {
	return c.ctx
}

// Address returns the address that the Connection was made with.
func (c *Connection) Address() Address {
	return c.address
}

// Health returns the outcome of the latest probe, and false before the first has ended.
func (c *Connection) Health() (Health, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.health, c.health != Health{}
}

// Config returns a configuration for client-go's clients. All of them share the Connection's sockets
// and its current token, and none limits its own rate: the member's fair queuing does that. Their
// answers are bounded, so a stream such as a log must use the Connection itself as its transport.
func (c *Connection) Config() *rest.Config {
	return &rest.Config{
		Host:           c.baseURL(),
		Transport:      egress.LimitAnswers(c, longestAnswer),
		UserAgent:      userAgent,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
}

// SetCredential replaces the token for later requests, and probes with it. Open watches go on.
func (c *Connection) SetCredential(credential Credential) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.credential != credential {
		c.credential = credential
		c.probeSoon()
	}
}

// Expect names the member that the endpoint must answer as. Until then no request is carried.
func (c *Connection) Expect(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expectedID = id
}

// ErrUnavailable is wrapped by the error of a request that was not sent, because the member is down
// or the endpoint is not known to be the member.
var ErrUnavailable = errors.New("the member is unavailable")

// RoundTrip sends req with the member's token. It implements http.RoundTripper.
func (c *Connection) RoundTrip(req *http.Request) (*http.Response, error) {
	if c.borrowing != nil {
		return c.sendBorrowed(req)
	}
	token, err := c.admit()
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	resp, err := c.send(req, token)
	if (err != nil && req.Context().Err() == nil) || (err == nil && resp.StatusCode == http.StatusUnauthorized) {
		c.probeSoon()
	}
	return resp, err
}

// admit returns the token if a request may be sent now.
func (c *Connection) admit() (string, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	switch {
	case c.ctx.Err() != nil:
		return "", fmt.Errorf("%w: its connection is closed", ErrUnavailable)
	case c.health.Fault != NoFault:
		return "", fmt.Errorf("%w: %s", ErrUnavailable, c.health.Message)
	case c.expectedID == "" || c.health.ID != c.expectedID:
		return "", fmt.Errorf("%w: %s has not answered as this member", ErrUnavailable, c.address)
	default:
		return c.credential.Token, nil
	}
}

func (c *Connection) send(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	if c.address.Agent == "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return c.transport.RoundTrip(req)
}

func (c *Connection) baseURL() string {
	if c.address.Agent != "" {
		return "http://" + tunnel.MemberHost
	}
	return strings.TrimRight(c.address.Endpoint, "/")
}
