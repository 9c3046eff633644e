// Package relay holds what Atoll's reverse proxies have in common.
package relay

import (
	"net/http"
	"strings"
	"sync"

	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
)

// Contain keeps a tenant's server from acting, in a browser, as the hub. own holds the headers that the
// hub has set already.
func Contain(own, answer http.Header) {
	for name := range answer {
		if name == "Set-Cookie" || name == "Alt-Svc" || name == "Strict-Transport-Security" || strings.HasPrefix(name, "Access-Control-") {
			delete(answer, name)
		}
	}
	answer.Set("Content-Security-Policy", "sandbox")
	for _, name := range []string{"Audit-Id", "Cache-Control"} {
		if own.Get(name) != "" {
			answer.Del(name)
		}
	}
}

// NeedsOwnSocket reports whether a request must not go over HTTP/2 with others: it is an upgrade, or asks for that
// with "Connection: close".
func NeedsOwnSocket(r *http.Request) bool { return r.Close || r.Header.Get("Upgrade") != "" }

// Pass has a proxy answer a request whose body it may still be reading when the answer begins. Left to itself, an
// HTTP/1 server closes the body then, and the proxy drops the connection that the answer is coming on.
func Pass(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
	if r.ContentLength != 0 && r.ProtoMajor == 1 && http.NewResponseController(w).EnableFullDuplex() == nil {
		// The server must not be the one to read the rest, or it reads the next request twice at once.
		defer r.Body.Close()
	}
	proxy.ServeHTTP(w, r)
}

// Fail answers with an error as a Kubernetes API does.
func Fail(w http.ResponseWriter, err error) {
	status := responsewriters.ErrorToAPIStatus(err)
	responsewriters.WriteRawJSON(int(status.Code), status, w)
}

// Handler is an http.Handler that has written nothing if it returns an error, which Fail then writes.
type Handler func(http.ResponseWriter, *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		Fail(w, err)
	}
}

var bufferPool = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Buffers lends a proxy the memory through which answers pass.
type Buffers struct{}

// Get implements httputil.BufferPool.
func (Buffers) Get() []byte { return bufferPool.Get().(*[32 << 10]byte)[:] }

// Put implements httputil.BufferPool.
func (Buffers) Put(buffer []byte) { bufferPool.Put((*[32 << 10]byte)(buffer)) }
