// Package cloudtest has small, strict servers for the parts of AWS and Google Cloud that the hub uses. They
// listen on loopback, enforce the documented limits, and answer lists in short pages.
package cloudtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Verdict is what a Hook does with a call.
type Verdict int

const (
	// Serve answers as usual.
	Serve Verdict = iota
	// Throttle refuses the call for its rate.
	Throttle
	// Deny refuses it for want of a right, in words that differ each time.
	Deny
	// Drop carries it out, and closes the connection without an answer.
	Drop
)

// Hook sees each call before the server does. It may block.
type Hook func(call string) Verdict

// Server is what the clouds have in common. Their state may be read and changed only within Do.
type Server struct {
	URL string
	// Lag is how many times a new key is refused before it works.
	Lag int
	// Disabled are the IDs of keys that are listed, and do not work.
	Disabled []string

	mu    sync.Mutex
	hook  Hook
	calls []string
	ids   int
}

func (s *Server) start(t testing.TB, handler http.Handler) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s.URL = server.URL
}

// Do runs a function while no call is being served.
func (s *Server) Do(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Intercept replaces the hook, which may be nil.
func (s *Server) Intercept(hook Hook) { s.Do(func() { s.hook = hook }) }

// TakeCalls returns the calls so far, and starts again.
func (s *Server) TakeCalls() (calls []string) {
	s.Do(func() { calls, s.calls = s.calls, nil })
	return calls
}

// Writes returns those of some calls that change the cloud.
func Writes(calls []string) []string {
	return slices.DeleteFunc(slices.Clone(calls), func(call string) bool {
		verb := strings.ToLower(call[strings.LastIndex(call, ".")+1:])
		return slices.ContainsFunc([]string{"get", "list", "simulate", "test", "token"}, func(read string) bool { return strings.HasPrefix(verb, read) })
	})
}

// refusal is an error as a cloud reports it.
type refusal struct {
	status        int
	code, message string
}

// serve runs one call. throttled and denied are the cloud's own refusals.
func (s *Server) serve(call string, throttled, denied refusal, handle func() (any, *refusal)) (result any, refused *refusal) {
	var hook Hook
	s.Do(func() { hook, s.calls = s.hook, append(s.calls, call) })
	verdict := Serve
	if hook != nil {
		verdict = hook(call)
	}
	s.Do(func() {
		switch verdict {
		case Throttle:
			refused = &throttled
		case Deny:
			denied.message += " (request 5e0c2f6a-0000-4000-8000-" + s.newID(12) + ")"
			refused = &denied
		default:
			result, refused = handle()
		}
	})
	if verdict == Drop {
		panic(http.ErrAbortHandler)
	}
	return result, refused
}

func (s *Server) newID(digits int) string {
	s.ids++
	id := strconv.Itoa(s.ids)
	return strings.Repeat("0", digits-len(id)) + id
}

// page returns one item of a list, and the marker of the next, if there is one.
func page[T any](items []T, marker string) ([]T, string) {
	i, _ := strconv.Atoi(marker)
	if i+1 >= len(items) {
		return items[min(i, len(items)):], ""
	}
	return items[i : i+1], strconv.Itoa(i + 1)
}
