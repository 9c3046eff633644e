package egress

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
)

// ErrTooLong is what reading an answer fails with once it is past its limit.
var ErrTooLong = errors.New("the answer is longer than the hub accepts")

// LimitAnswers ends each answer's body after so many bytes, counted once they are decompressed.
func LimitAnswers(next http.RoundTripper, limit int64) http.RoundTripper {
	return limitedAnswers{next, limit}
}

type meterKey struct{}

// WithMeter returns a context for a request, and the count that LimitAnswers keeps of its answer. The
// reader of a stream sets that to 0 after each message, which makes the limit one on messages.
func WithMeter(ctx context.Context) (context.Context, *atomic.Int64) {
	meter := new(atomic.Int64)
	return context.WithValue(ctx, meterKey{}, meter), meter
}

type limitedAnswers struct {
	next  http.RoundTripper
	limit int64
}

func (l limitedAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusSwitchingProtocols {
		return response, err
	}
	meter, given := request.Context().Value(meterKey{}).(*atomic.Int64)
	if !given {
		meter = new(atomic.Int64)
	}
	response.Body = limitedBody{response.Body, meter, l.limit}
	return response, nil
}

type limitedBody struct {
	io.ReadCloser
	meter *atomic.Int64
	limit int64
}

func (b limitedBody) Read(p []byte) (int, error) {
	if b.meter.Load() > b.limit {
		return 0, ErrTooLong
	}
	n, err := b.ReadCloser.Read(p)
	b.meter.Add(int64(n))
	return n, err
}
