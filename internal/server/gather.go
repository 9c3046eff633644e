package server

import (
	"bufio"
	"net/http"
	"sync"

	"k8s.io/apiserver/pkg/endpoints/responsewriter"
)

// gatherBytes is how much of a list is sent at once. Upstream writes item by item, and HTTP/2 would make a frame, a
// TLS record and a system call of every 4 KiB.
const gatherBytes = 64 << 10

var gatherBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, gatherBytes) }}

// serveGathered joins a handler's small writes into large ones.
func serveGathered(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	buffer := gatherBuffers.Get().(*bufio.Writer)
	buffer.Reset(w)
	handler.ServeHTTP(responsewriter.WrapForHTTP1Or2(gatherer{w, buffer}), r)
	// It fails only if the client has left.
	_ = buffer.Flush()
	buffer.Reset(nil)
	gatherBuffers.Put(buffer)
}

type gatherer struct {
	http.ResponseWriter

	buffer *bufio.Writer
}

func (g gatherer) Unwrap() http.ResponseWriter    { return g.ResponseWriter }
func (g gatherer) Write(data []byte) (int, error) { return g.buffer.Write(data) }

func (g gatherer) Flush() {
	// The next write reports a failure.
	_ = g.buffer.Flush()
	_ = http.NewResponseController(g.ResponseWriter).Flush()
}
