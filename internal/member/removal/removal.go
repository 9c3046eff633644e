// Package removal lets an account on a member remove itself. Unjoining and the agent share it.
package removal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
)

// continueTimeout bounds the wait for "100 Continue", which a proxy in between may swallow.
const continueTimeout = 3 * time.Second

// DeleteTogether deletes objects even if the caller's credential depends on them.
//
// An account cannot remove itself in sequence: without its binding it may not delete its service account,
// and without that it cannot sign in to delete the binding. But an API server authorizes a request before
// it asks for the body, and acts only after. So each request holds its body until all have been asked for.
func DeleteTogether(ctx context.Context, config *rest.Config, paths []string) error {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return err
	}
	gate, open := context.WithTimeout(ctx, continueTimeout)
	defer open()
	var authorized sync.WaitGroup
	var requests errgroup.Group
	for _, path := range paths {
		authorized.Add(1)
		done := sync.OnceFunc(authorized.Done)
		requests.Go(func() error {
			defer done()
			ctx := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: done})
			return sendDelete(ctx, client, server.JoinPath(path).String(), heldBody{gate.Done(), strings.NewReader("{}")})
		})
	}
	authorized.Wait()
	open()
	return requests.Wait()
}

func sendDelete(ctx context.Context, client *http.Client, url string, options io.Reader) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodDelete, url, options)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Expect", "100-continue")
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	if resp.StatusCode >= http.StatusMultipleChoices && resp.StatusCode != http.StatusNotFound {
		err = fmt.Errorf("deleting %s: %s", req.URL.Path, resp.Status)
	}
	return errors.Join(err, resp.Body.Close())
}

// heldBody is a request body that cannot be read until its gate is closed.
type heldBody struct {
	gate <-chan struct{}
	body io.Reader
}

func (b heldBody) Read(p []byte) (int, error) {
	<-b.gate
	return b.body.Read(p)
}
