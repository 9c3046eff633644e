// Package loopback carries the hub's requests to itself through the whole handler chain, with no socket.
package loopback

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/atoll-dev/atoll/internal/server/authn"
)

// Transport is an http.RoundTripper whose requests are authenticated as the hub.
type Transport struct {
	// Handler must be set before the first request.
	Handler http.Handler
}

// RoundTrip serves a request in process.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	inner, finish := asReceived(authn.AsHub(context.Background()), r)
	inner.RemoteAddr = "127.0.0.1:0"
	if r.URL.Query().Get("watch") == "true" {
		return t.stream(inner, finish), nil
	}
	defer finish()
	recorder := httptest.NewRecorder()
	if err := t.serve(recorder, inner); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// Outsider is an http.RoundTripper whose requests have none of the hub's rights. Each is served as if it had come
// from its RemoteAddr, over the connection that its TLS field describes.
type Outsider struct{ *Transport }

// RoundTrip serves a request in process. The answer is not held in memory, since it may be a member's.
func (o Outsider) RoundTrip(r *http.Request) (*http.Response, error) {
	return o.stream(asReceived(context.Background(), r)), nil
}

// asReceived returns a request as a handler gets it, and what to call when it is done. The sender may itself be
// serving a request, whose user and workspace must not carry over.
func asReceived(ctx context.Context, r *http.Request) (inner *http.Request, finish func()) {
	ctx, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(r.Context(), cancel)
	inner = r.Clone(ctx)
	inner.RequestURI = r.URL.RequestURI()
	if inner.Body == nil {
		inner.Body = http.NoBody
	}
	return inner, func() {
		unlink()
		cancel()
	}
}

// serve turns a panic, by which a handler aborts its answer, into the error that a broken socket would give.
func (t *Transport) serve(w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hub broke off its answer: %v", cause)
		}
	}()
	t.Handler.ServeHTTP(w, r)
	return nil
}

func (t *Transport) stream(r *http.Request, finish func()) *http.Response {
	reader, writer := io.Pipe()
	response := &http.Response{Body: streamBody{reader, finish}, Request: r}
	w := &streamWriter{header: http.Header{}, body: writer, response: response, started: make(chan struct{})}
	go func() {
		defer finish()
		err := t.serve(w, r)
		w.Flush()
		writer.CloseWithError(err)
	}()
	<-w.started
	return response
}

type streamBody struct {
	*io.PipeReader

	finish func()
}

func (b streamBody) Close() error {
	b.finish()
	return b.PipeReader.Close()
}

type streamWriter struct {
	header   http.Header
	body     io.Writer
	response *http.Response
	once     sync.Once
	started  chan struct{}
}

func (w *streamWriter) Header() http.Header { return w.header }

func (w *streamWriter) WriteHeader(status int) {
	w.once.Do(func() {
		w.response.StatusCode, w.response.Header = status, w.header.Clone()
		close(w.started)
	})
}

func (w *streamWriter) Write(data []byte) (int, error) {
	w.Flush()
	return w.body.Write(data)
}

func (w *streamWriter) Flush() { w.WriteHeader(http.StatusOK) }

// CloseNotify is there because upstream's filters pass Flush on only to writers that have both.
func (w *streamWriter) CloseNotify() <-chan bool { return nil }
