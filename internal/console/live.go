package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/atoll-dev/atoll/internal/console/session"
)

const (
	eventStream = "text/event-stream"
	// The hub's live views have no watch, so an open page is read again and again: after refreshEvery, or
	// restFactor times as long as the last reading took. That bounds what one page costs, however large the fleet.
	refreshEvery = 2 * time.Second
	restFactor   = 4
	// beatEvery is how often a browser hears from the hub. The script takes three missing beats for a lost hub.
	beatEvery = 4 * time.Second
)

// event is a server-sent event, whose data is sent as a JSON string.
type event struct{ name, data string }

// follow sends a page's view whenever it differs.
func (c *console) follow(w http.ResponseWriter, r *http.Request, p page) {
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	events := make(chan event)
	reading.Go(func() { c.watch(ctx, r, p, events) })

	w.Header().Set("Content-Type", eventStream)
	beat := time.NewTicker(beatEvery)
	defer beat.Stop()
	for next := (event{name: "beat"}); send(w, next) == nil && next.name != "signed-out"; {
		select {
		case next = <-events:
		case <-beat.C:
			next = event{name: "beat"}
		case <-ctx.Done():
			return
		}
	}
}

func send(w http.ResponseWriter, e event) error {
	data, _ := json.Marshal(e.data) // It is a string.
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Now().Add(patience))
	_, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", e.name, data)
	return errors.Join(err, controller.Flush())
}

// watch reads a page until the context ends, and tells how each reading went.
func (c *console) watch(ctx context.Context, r *http.Request, p page, events chan<- event) {
	var shown event
	for m := (&memory{}); ; {
		began := time.Now()
		next := c.read(ctx, r, p, m)
		if next == shown && next.name == "view" {
			next = event{name: "same"}
		} else {
			shown = next
		}
		rest := time.After(max(refreshEvery, restFactor*(time.Since(began)-m.takeWaiting())))
		select {
		case events <- next:
		case <-ctx.Done():
		}
		select {
		case <-rest:
		case <-ctx.Done():
			return
		}
	}
}

func (c *console) read(ctx context.Context, r *http.Request, p page, m *memory) (news event) {
	// This is not the request's goroutine, in which the server would keep a panic from ending the hub.
	defer func() {
		if cause := recover(); cause != nil {
			klog.ErrorS(nil, "A console page panicked", "path", r.URL.Path, "cause", cause, "stack", string(debug.Stack()))
			news = event{"stale", "reading this page failed, and its log says why"}
		}
	}()
	began := time.Now()
	f, err := c.load(ctx, r, p, m)
	switch {
	case errors.Is(err, session.ErrUnknown):
		return event{name: "signed-out"}
	case mayPass(err):
		// The browser keeps what it has, and marks it as old.
		m.waiting = time.Since(began)
		return event{"stale", err.Error()}
	}
	html, err := c.templates.draw("view", f)
	if err != nil {
		return event{"stale", err.Error()}
	}
	return event{"view", string(html)}
}

// memory spares members: what one open page has asked of them, it does not ask again at every reading.
type memory struct {
	answers map[string]remembered
	// waiting is the part of a reading that was no work for the hub.
	waiting time.Duration
}

type remembered struct {
	about string
	value any
	until time.Time
}

// remember returns a slot's last answer if that is recent and about the same thing, and else a new one.
func remember[T any](m *memory, slot, about string, lifetime time.Duration, read func() T) T {
	if last := m.answers[slot]; last.about == about && time.Now().Before(last.until) {
		return last.value.(T)
	}
	began := time.Now()
	value := read()
	if m.answers == nil {
		m.answers = map[string]remembered{}
	}
	m.answers[slot] = remembered{about, value, time.Now().Add(lifetime)}
	m.waiting += time.Since(began)
	return value
}

func (m *memory) takeWaiting() (waiting time.Duration) {
	waiting, m.waiting = m.waiting, 0
	return waiting
}
