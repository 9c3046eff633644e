package console_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/console"
)

const (
	shop      = "/console/w/root:shop/"
	shopAPI   = "/clusters/root:shop"
	fleetAPI  = shopAPI + "/apis/fleet.atoll.dev/v1alpha1"
	goodToken = "good"
)

// storage keeps sessions in memory.
type storage struct {
	mu     sync.Mutex
	values map[string][]byte
	down   bool
}

func (s *storage) Add(ctx context.Context, group, key string, value []byte, _ time.Duration) error {
	return s.Replace(ctx, group, key, value)
}

func (s *storage) Replace(_ context.Context, group, key string, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[group+key] = value
	return nil
}

func (s *storage) Get(_ context.Context, group, key string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, errors.New("etcd is down")
	}
	return s.values[group+key], nil
}

func (s *storage) Take(_ context.Context, group, key string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.values, group+key)
	return s.values[group+key], nil
}

// fixture is a console, a browser's cookie for it, and a hub that gives prepared answers by path.
type fixture struct {
	testing.TB
	console http.Handler
	storage *storage
	cookie  *http.Cookie

	mu       sync.Mutex
	answers  map[string]answer
	requests []string
}

type answer struct {
	code int
	body []byte
}

func signedIn(t testing.TB) *fixture {
	f := &fixture{TB: t, answers: map[string]answer{}, storage: &storage{values: map[string][]byte{}}}
	f.console = console.New(t.Context(), console.Options{Hub: f, Sessions: f.storage})
	f.answer("/clusters/root/apis/authentication.k8s.io/v1/selfsubjectreviews", json.RawMessage(`{"status":{"userInfo":{"username":"developer"}}}`))
	var err error
	if f.cookie, err = http.ParseSetCookie(f.post("/console/sign-in", url.Values{"token": {goodToken}}).Header().Get("Set-Cookie")); err != nil {
		t.Fatal(err)
	}
	f.asked()
	return f
}

func (f *fixture) answer(path string, value any) { f.set(path, http.StatusOK, value) }

func (f *fixture) refuse(path string, code int, message string) {
	f.set(path, code, metav1.Status{Message: message})
}

func (f *fixture) set(path string, code int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		f.Fatal(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answers[path] = answer{code, body}
}

func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, r.Method+" "+r.URL.Path)
	a, known := f.answers[r.URL.Path]
	if r.Header.Get("Authorization") != "Bearer "+goodToken {
		a = answer{code: http.StatusUnauthorized}
	} else if !known {
		a = answer{http.StatusOK, []byte("{}")}
	}
	w := httptest.NewRecorder()
	w.WriteHeader(a.code)
	_, _ = w.Write(a.body)
	return w.Result(), nil
}

// asked returns the hub's requests since the last call.
func (f *fixture) asked() (requests []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	requests, f.requests = f.requests, nil
	return requests
}

func (f *fixture) request(method, address string, form url.Values) *http.Request {
	r := httptest.NewRequestWithContext(f.Context(), method, "https://hub.example"+address, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if f.cookie != nil {
		r.AddCookie(f.cookie)
	}
	return r
}

func (f *fixture) send(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.console.ServeHTTP(w, r)
	return w
}

func (f *fixture) post(address string, form url.Values) *httptest.ResponseRecorder {
	return f.send(f.request(http.MethodPost, address, form))
}

// get returns a page that must have a status.
func (f *fixture) get(address string, code int) string {
	f.Helper()
	w := f.send(f.request(http.MethodGet, address, nil))
	if w.Code != code {
		f.Fatalf("%s answered %d, want %d:\n%s", address, w.Code, code, w.Body)
	}
	return w.Body.String()
}

// pipe is a response that is read while it is written.
type pipe struct {
	*httptest.ResponseRecorder
	events chan string
	ended  <-chan struct{}
}

func (p pipe) Write(event []byte) (int, error) {
	select {
	case p.events <- string(event):
	case <-p.ended:
	}
	return len(event), nil
}

// follow opens a page's stream. The result returns its next event that is news.
func (f *fixture) follow(address string) func() (name, data string) {
	r := f.request(http.MethodGet, address, nil)
	r.Header.Set("Accept", "text/event-stream")
	p := pipe{httptest.NewRecorder(), make(chan string), f.Context().Done()}
	go f.console.ServeHTTP(p, r)
	return func() (name, data string) {
		for name == "" || name == "beat" {
			name, data, _ = strings.Cut(strings.TrimPrefix(<-p.events, "event: "), "\ndata: ")
			if err := json.Unmarshal([]byte(data), &data); err != nil {
				f.Fatal(err)
			}
		}
		return name, data
	}
}

// has checks that a text holds the phrases, in that order.
func (f *fixture) has(text string, phrases ...string) {
	f.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			f.Fatalf("want %q, after the phrases before it, in:\n%.6000s", phrase, text)
		}
	}
}

func (f *fixture) lacks(text string, phrases ...string) {
	f.Helper()
	for _, phrase := range phrases {
		if i := strings.Index(text, phrase); i >= 0 {
			f.Fatalf("want no %q, and found it in: %.300s", phrase, text[max(0, i-150):])
		}
	}
}

func itemsOf[T any](items ...T) map[string][]T { return map[string][]T{"items": items} }
