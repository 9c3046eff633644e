package member

import (
	"errors"
	"net/http"
	"time"
)

// Health is the outcome of probing a member. The same state of affairs gives an equal Health.
type Health struct {
	// CredentialVersion is the Version of the Credential that the probe used.
	CredentialVersion string
	// ID is the UID of the namespace, as a rule kube-system, that the endpoint answered with.
	ID                string
	KubernetesVersion string
	AgentVersion      string
	// Fault is set when the probe failed, and Message then tells a user why.
	Fault   Fault
	Message string
}

// Fault is the kind of trouble that a probe met.
type Fault int

// The faults differ in who can cure them.
const (
	NoFault Fault = iota
	// Unreachable is no answer, or none that a Kubernetes API would give.
	Unreachable
	// EgressRefused is an address that the hub's operator has not allowed.
	EgressRefused
	// Untrusted is a certificate that does not pass the CA bundle.
	Untrusted
	// TokenRejected is a token that the member does not know, or that may not read the member's ID.
	TokenRejected
	// NoAgent is a member whose agent has no tunnel open.
	NoAgent
)

const (
	probeInterval = 10 * time.Second
	probeTimeout  = 5 * time.Second
	// A member that is down is probed more often than a healthy one, so that it catches up promptly.
	firstRetry = 100 * time.Millisecond
	lastRetry  = 2 * time.Second
	// probeSpacing bounds the probes that failing requests can ask for.
	probeSpacing = 50 * time.Millisecond
)

// monitor probes until the Connection ends.
func (c *Connection) monitor() {
	defer close(c.stopped)
	defer c.transport.CloseConnections()
	retry := firstRetry
	for {
		health := c.check()
		if c.ctx.Err() != nil {
			return
		}
		c.observe(health)
		if health.Fault == NoFault {
			retry = firstRetry
			c.pause(probeInterval)
		} else {
			c.pause(retry)
			retry = min(2*retry, lastRetry)
		}
	}
}

// check probes the member. One that was healthy gets a second try, so that a lost packet or a
// recycled socket is no outage. Nor is being busy: the hub's own deliveries can make it so.
func (c *Connection) check() Health {
	c.mu.RLock()
	credential, previous := c.credential, c.health
	c.mu.RUnlock()
	health, err := c.probe(credential)
	if err != nil && previous.ID != "" {
		health, err = c.probe(credential)
		if errors.Is(err, statusError(http.StatusTooManyRequests)) {
			return previous
		}
	}
	if line := c.Line(); line != nil {
		return throughAgent(line, health, err)
	}
	if err != nil {
		health.Fault, health.Message = diagnose(c.address, err)
	}
	return health
}

func (c *Connection) observe(health Health) {
	c.mu.Lock()
	previous := c.health
	c.health = health
	c.mu.Unlock()
	// Requests that hang on a dead member, or that watch another cluster, end here.
	if health.Fault != NoFault || (previous.ID != "" && previous.ID != health.ID) {
		c.transport.CloseConnections()
	}
	if health != previous {
		c.changed(c)
	}
}

// pause waits for d, or less if a probe is asked for or the Connection ends.
func (c *Connection) pause(d time.Duration) {
	select {
	case <-c.ctx.Done():
	case <-time.After(probeSpacing):
	}
	select {
	case <-c.ctx.Done():
	case <-c.wake:
	case <-time.After(d - probeSpacing):
	}
}

func (c *Connection) probeSoon() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}
