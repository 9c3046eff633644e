package main

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

const (
	proxiedPerRound = 2001
	proxiedPath     = "/apis/bench.example.com/v1/things/one"
)

// measureProxy compares what the hub and kube-apiserver add to a request for one and the same extension server.
func (b *bench) measureProxy(ctx context.Context) ([]row, error) {
	backend, ca, err := startBackend()
	if err != nil {
		return nil, err
	}
	defer backend.Close()
	direct, err := kubernetes.NewForConfig(&rest.Config{Host: backend.URL, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}})
	if err != nil {
		return nil, err
	}
	hub, err := b.startHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Kill()
	// Routing to endpoints would refuse the backend's Service, which is the name localhost.
	stock, err := b.startMember(ctx, "stock", "--enable-aggregator-routing=false")
	if err != nil {
		return nil, err
	}
	defer stock.Destroy()
	for _, front := range []kubernetes.Interface{hub.workspace.Kube, stock.api} {
		if err := register(ctx, front, backend.Listener.Addr().(*net.TCPAddr).Port, ca); err != nil {
			return nil, err
		}
	}
	getting := func(api kubernetes.Interface) contender {
		return medianOf(b.scaled(proxiedPerRound), func(ctx context.Context, _ string) (time.Duration, error) {
			return timed(func() error { return api.Discovery().RESTClient().Get().AbsPath(proxiedPath).Do(ctx).Error() })
		})
	}
	rounds, err := b.alternate(ctx, getting(hub.workspace.Kube), getting(stock.api), getting(direct))
	if err != nil {
		return nil, err
	}
	added := func(front int) (median, least, most time.Duration) {
		floor := rounds[2][b.rounds/2]
		return (rounds[front][b.rounds/2] - floor).Round(time.Microsecond), (slices.Min(rounds[front]) - floor).Round(time.Microsecond), (slices.Max(rounds[front]) - floor).Round(time.Microsecond)
	}
	ours, oursLeast, oursMost := added(0)
	theirs, least, most := added(1)
	return []row{{
		measure: "Delay that the proxy adds", atoll: fmt.Sprintf("%s (%s to %s)", ours, oursLeast, oursMost), baseline: fmt.Sprintf("%s (%s to %s) kube-apiserver", theirs, least, most),
		result: fmt.Sprintf("%.2fx", ours.Seconds()/theirs.Seconds()), target: "within its spread", met: ours <= most,
	}}, nil
}

// startBackend serves one object of 1 KiB, and returns its CA.
func startBackend() (*httptest.Server, []byte, error) {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"api.default.svc"})
	if err != nil {
		return nil, nil, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, nil, err
	}
	mux := http.NewServeMux()
	for path, body := range map[string]string{
		"/apis/bench.example.com/v1": `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "bench.example.com/v1", "resources": []}`,
		proxiedPath:                  fmt.Sprintf(`{"kind": "Thing", "apiVersion": "bench.example.com/v1", "data": %q}`, payload["data"]),
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		})
	}
	server := httptest.NewUnstartedServer(mux)
	server.TLS, server.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{pair}}, true
	server.StartTLS()
	return server, certPEM, nil
}

func register(ctx context.Context, front kubernetes.Interface, port int, ca []byte) error {
	service := `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "api"}, "spec": {"type": "ExternalName", "externalName": "localhost"}}`
	if err := post(ctx, front, "/api/v1/namespaces/default/services", []byte(service)); err != nil {
		return err
	}
	apiService := fmt.Appendf(nil, `{"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.bench.example.com"}, "spec": {
		"group": "bench.example.com", "version": "v1", "groupPriorityMinimum": 1000, "versionPriority": 1, "caBundle": %q,
		"service": {"namespace": "default", "name": "api", "port": %d}}}`, base64.StdEncoding.EncodeToString(ca), port)
	if err := post(ctx, front, "/apis/apiregistration.k8s.io/v1/apiservices", apiService); err != nil {
		return err
	}
	return awaitAnswer(ctx, front, proxiedPath, 50*time.Millisecond, func([]byte) bool { return true })
}
