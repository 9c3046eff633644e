// Package stall cuts off clients that stop reading. Upstream's time limits do not end a write that is blocked, so
// such a client would keep its answer in memory, and its place among its workspace's requests, for ever.
//
// A client can stall its socket, or one stream of an HTTP/2 connection. Listener covers the first, and Writer the second.
package stall

import (
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/endpoints/responsewriter"
)

const (
	// Patience is how long a client may take over one piece of an answer.
	Patience = 20 * time.Second
	piece    = 64 << 10
)

// watchdog calls cut if it stays armed for Patience. It is for one writer at a time.
type watchdog struct {
	cut func()

	mu    sync.Mutex
	armed bool
	timer *time.Timer
}

func (d *watchdog) arm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.armed = true
	if d.timer != nil {
		d.timer.Reset(Patience)
		return
	}
	d.timer = time.AfterFunc(Patience, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		// A response must not be touched once its handler has returned.
		if d.armed {
			d.cut()
		}
	})
}

func (d *watchdog) disarm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.armed = false
	d.timer.Stop()
}

// Listener returns a listener whose connections close when a write to them stalls.
func Listener(inner net.Listener) net.Listener { return listener{inner} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: inner, dog: watchdog{cut: func() { _ = inner.Close() }}}, nil
}

type conn struct {
	net.Conn
	dog watchdog
}

// Write needs no pieces, since TLS writes a record at a time.
func (c *conn) Write(data []byte) (int, error) {
	c.dog.arm()
	defer c.dog.disarm()
	return c.Conn.Write(data)
}

// Writer returns a response that ends when a write to it stalls.
func Writer(inner http.ResponseWriter) http.ResponseWriter {
	// The hub's own requests have no deadlines, and need none.
	cut := func() { _ = http.NewResponseController(inner).SetWriteDeadline(time.Unix(1, 0)) }
	return responsewriter.WrapForHTTP1Or2(&writer{ResponseWriter: inner, dog: watchdog{cut: cut}})
}

type writer struct {
	http.ResponseWriter
	dog watchdog
}

func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *writer) Write(data []byte) (written int, err error) {
	w.dog.arm()
	defer w.dog.disarm()
	if len(data) <= piece {
		return w.ResponseWriter.Write(data)
	}
	for part := range slices.Chunk(data, piece) {
		w.dog.arm()
		n, err := w.ResponseWriter.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w *writer) Flush() {
	w.dog.arm()
	defer w.dog.disarm()
	// The next write reports a failure.
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}
