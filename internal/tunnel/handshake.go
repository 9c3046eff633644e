package tunnel

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

const (
	handshakeTimeout = 15 * time.Second
	// Each side pings at this interval, which also keeps firewalls from forgetting the connection, and
	// gives up after silence.
	pingInterval = 10 * time.Second
	silence      = 15 * time.Second
	// streamWindow is how much of one answer may be under way.
	streamWindow = 1 << 20
)

// Hub is a hub as one agent knows it.
type Hub struct {
	// URL is that of the workspace, by its ID, with AgentsPath and the Cluster's name.
	URL    string
	Client *http.Client
}

// Connect opens a tunnel, and returns the hub's streams. Accept fails once the tunnel has broken.
func (h Hub) Connect(ctx context.Context, certificate tls.Certificate, version string) (net.Listener, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	socket, resp, err := websocket.Dial(ctx, h.URL+ConnectPath, &websocket.DialOptions{ //nolint:bodyclose // Dial does.
		HTTPClient: h.Client, Subprotocols: protocols,
		HTTPHeader: http.Header{certificateHeader: {base64.StdEncoding.EncodeToString(certificate.Leaf.Raw)}, versionHeader: {version}},
	})
	if errors.Is(err, websocket.ErrBadStatus) {
		return nil, Refusal(resp)
	}
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}, SessionTicketsDisabled: true}
	return multiplex(ctx, socket, func(conn net.Conn) *tls.Conn { return tls.Server(conn, config) }, yamux.Server)
}

// Offered returns the certificate, as DER, with which a request to ConnectPath wants to open a tunnel.
// It fails if the two sides have no version in common.
func Offered(r *http.Request) ([]byte, error) {
	offered := strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ",")
	if !slices.ContainsFunc(strings.Split(offered, ","), func(p string) bool { return slices.Contains(protocols, strings.TrimSpace(p)) }) {
		return nil, fmt.Errorf("the hub speaks %s, which the agent does not; run an agent within one release of the hub", strings.Join(protocols, " and "))
	}
	return base64.StdEncoding.DecodeString(r.Header.Get(certificateHeader))
}

// Accept opens the tunnel that a request asks for, and adds it to the line if the agent holds the key
// of certificate. It answers the request even if it fails.
func (l *Line) Accept(w http.ResponseWriter, r *http.Request, certificate *x509.Certificate) error {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: protocols})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), handshakeTimeout)
	defer cancel()
	config := &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: poolOf(certificate), ServerName: AgentHost}
	streams, err := multiplex(ctx, socket, func(conn net.Conn) *tls.Conn { return tls.Client(conn, config) }, yamux.Client)
	if err != nil {
		return err
	}
	// Streams that an agent opened would only take up memory.
	if err := streams.GoAway(); err != nil {
		return errors.Join(err, streams.Close())
	}
	l.add(&session{Session: streams, version: r.Header.Get(versionHeader)}, certificate.NotAfter)
	return nil
}

func multiplex(ctx context.Context, socket *websocket.Conn, secure func(net.Conn) *tls.Conn,
	start func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error),
) (*yamux.Session, error) {
	conn := secure(websocket.NetConn(context.Background(), socket, websocket.MessageBinary))
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = socket.CloseNow()
		return nil, fmt.Errorf("proving the agent's key: %w", err)
	}
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.StreamCloseTimeout = pingInterval, silence, silence
	config.MaxStreamWindowSize, config.LogOutput = streamWindow, io.Discard
	return start(abrupt{conn, socket}, config)
}

// abrupt closes without the farewells of TLS and WebSocket, which wait for a peer that may be gone.
type abrupt struct {
	net.Conn
	socket *websocket.Conn
}

func (a abrupt) Close() error { return a.socket.CloseNow() }
