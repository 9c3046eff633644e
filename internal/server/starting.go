package server

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
)

// ServeStarting answers 503 on a hub's listener while it loads its data, when it cannot tell what exists. The
// returned function gives the listener back, and may be called more than once.
func ServeStarting(options Options) (stop func()) {
	base := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}}
	certificates := dynamiccertificates.NewDynamicServingCertificateController(base, nil, options.Certificate, options.NamedCertificates, nil)
	if certificates.RunOnce() != nil {
		// The server proper reports that.
		return func() {}
	}
	listener := borrow(options.Listener)
	starting := &http.Server{Handler: http.HandlerFunc(serveStarting), ErrorLog: log.New(io.Discard, "", 0)}
	starting.SetKeepAlivesEnabled(false)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = starting.Serve(tls.NewListener(listener, &tls.Config{GetConfigForClient: certificates.GetConfigForClient}))
	}()
	return func() {
		// Requests under way get their answer, and are not waited for.
		ended, end := context.WithCancel(context.Background())
		end()
		_ = starting.Shutdown(ended)
		<-done
	}
}

func serveStarting(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/livez" {
		_, _ = io.WriteString(w, "ok")
		return
	}
	err := apierrors.NewServiceUnavailable("the hub is starting; try again shortly")
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	fail(w, r, err)
}

// borrowed is a listener whose Close only ends the wait for a connection.
type borrowed struct {
	*net.TCPListener
	closing sync.Once
}

func borrow(listener *net.TCPListener) net.Listener {
	_ = listener.SetDeadline(time.Time{})
	return &borrowed{TCPListener: listener}
}

// Close has no effect the second time, when the listener may be another's.
func (b *borrowed) Close() (err error) {
	b.closing.Do(func() { err = b.SetDeadline(time.Now()) })
	return err
}
