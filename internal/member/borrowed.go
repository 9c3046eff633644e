package member

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	clienttransport "k8s.io/client-go/transport"
)

// borrowedURL stands for the member in a borrower's requests, and so in its errors. It is never dialled.
const borrowedURL = "https://granted.invalid"

// A borrower can always have one request under way. More come out of a pool that all share, so the member
// is not flooded, and one whose requests are many or hang delays no other.
const (
	requestsPerBorrower = 16
	pooledRequests      = 48
)

// borrowing is what makes a Connection a view of another.
type borrowing struct {
	lender *Connection
	user   string
	// underWay and reserved are semaphores.
	underWay, reserved chan struct{}
}

// As returns a Connection that shares this one's sockets, and impersonates a user in every request. It tells
// nothing of the member's address. Closing it ends its own requests, streams too, and no others.
func (c *Connection) As(user string) *Connection {
	view := &Connection{address: Address{Endpoint: borrowedURL}, borrowing: &borrowing{
		lender: c, user: user, underWay: make(chan struct{}, requestsPerBorrower), reserved: make(chan struct{}, 1),
	}}
	view.ctx, view.cancel = context.WithCancel(c.ctx)
	return view
}

// User returns whom the Connection impersonates, or "".
func (c *Connection) User() string {
	if c.borrowing == nil {
		return ""
	}
	return c.borrowing.user
}

// Owners returns the Connection that this one is a view of, or else itself. It has the rights of the Cluster's
// owner, so what is read through it is not for a borrower's eyes unless it is public.
func (c *Connection) Owners() *Connection {
	if c.borrowing == nil {
		return c
	}
	return c.borrowing.lender
}

// sendBorrowed is RoundTrip for a view.
func (c *Connection) sendBorrowed(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	unhook := context.AfterFunc(c.ctx, cancel)
	finish := func() { unhook(); cancel() }
	if c.ctx.Err() != nil {
		cancel()
	}
	resp, err := c.borrowing.send(req.Clone(ctx))
	if err != nil {
		finish()
		if req.Context().Err() != nil {
			return nil, req.Context().Err()
		}
		// The cause may name the endpoint.
		return nil, fmt.Errorf("%w: it gave no answer, or is no longer granted", ErrUnavailable)
	}
	body := finishingBody{resp.Body, finish}
	if upgraded, ok := resp.Body.(io.ReadWriteCloser); ok && resp.StatusCode == http.StatusSwitchingProtocols {
		// The transport has let go of this socket, and no longer follows the context.
		context.AfterFunc(ctx, func() { _ = upgraded.Close() })
		resp.Body = upgradedBody{body, upgraded}
	} else {
		resp.Body = body
	}
	return resp, nil
}

// send may change the request. It holds a turn only until the answer begins, so a stream costs none.
func (b *borrowing) send(req *http.Request) (*http.Response, error) {
	address, err := url.Parse(b.lender.baseURL() + req.URL.RequestURI())
	var release func()
	if err == nil {
		release, err = b.awaitTurn(req.Context())
	}
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	defer release()
	req.URL, req.Host = address, ""
	req.Header.Set(clienttransport.ImpersonateUserHeader, b.user)
	req.Header.Del(clienttransport.ImpersonateGroupHeader)
	req.Header.Del(clienttransport.ImpersonateUIDHeader)
	return b.lender.RoundTrip(req)
}

func (b *borrowing) awaitTurn(ctx context.Context) (release func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case b.underWay <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case b.reserved <- struct{}{}:
		return func() { <-b.reserved; <-b.underWay }, nil
	case b.lender.pool <- struct{}{}:
		return func() { <-b.lender.pool; <-b.underWay }, nil
	case <-ctx.Done():
		<-b.underWay
		return nil, ctx.Err()
	}
}

type finishingBody struct {
	io.ReadCloser
	finish func()
}

func (b finishingBody) Close() error {
	defer b.finish()
	return b.ReadCloser.Close()
}

type upgradedBody struct {
	io.ReadCloser
	io.Writer
}
