package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
)

const (
	longestAnswer = 16 << 20
	// leastPage is what even an empty page counts for, so that a list has at most 1,024.
	leastPage = longestAnswer >> 10
)

var errTooLong = errors.New("the endpoint's answer is longer than 16 MiB or 1,024 pages")

type allowanceKey struct{}

// Paged returns the context for the pages of one list, which Bounded counts as one answer.
func Paged(ctx context.Context) context.Context {
	return context.WithValue(ctx, allowanceKey{}, new(atomic.Int64))
}

// Bounded is a transport that keeps a tenant's endpoint from filling the hub's memory, or paging for ever.
type Bounded struct{ Next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (b Bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.Next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	spent, paged := request.Context().Value(allowanceKey{}).(*atomic.Int64)
	if !paged {
		spent = new(atomic.Int64)
	}
	spent.Add(leastPage)
	response.Body = countedBody{response.Body, spent}
	return response, nil
}

type countedBody struct {
	io.ReadCloser
	spent *atomic.Int64
}

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if b.spent.Add(int64(n)) > longestAnswer {
		return 0, errTooLong
	}
	return n, err
}
