package egress_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/atoll-dev/atoll/internal/egress"
)

func get(t *testing.T, url string, allow ...string) error {
	t.Helper()
	dialer, err := egress.NewDialer(allow, nil)
	if err != nil {
		t.Fatal(err)
	}
	transport := dialer.NewTransport(nil)
	defer transport.CloseConnections()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	resp, err := (&http.Client{Transport: transport}).Do(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestARefusedAddressIsNeverReached(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()

	for _, url := range []string{server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)} {
		if err := get(t, url); err == nil || !strings.Contains(err.Error(), "--egress-allow") {
			t.Errorf("%s: got %v, want a refusal that names the flag", url, err)
		}
	}
	if err := get(t, server.URL, "127.0.0.0/8"); err != nil {
		t.Errorf("an allowed address: %v", err)
	}
	if got := requests.Load(); got != 1 {
		t.Errorf("the server saw %d requests, want only the allowed one", got)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer server.Close()

	if err := get(t, server.URL, "127.0.0.0/8"); !errors.Is(err, egress.ErrRedirect) {
		t.Errorf("got %v, want ErrRedirect", err)
	}
}
