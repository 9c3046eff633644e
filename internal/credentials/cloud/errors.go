package cloud

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/atoll-dev/atoll/internal/egress"
)

const longestMessage = 600

// ErrNoSimulation means that the cloud knows the root credentials, and does not tell what they may do.
var ErrNoSimulation = errors.New("the root credentials' permissions could not be simulated")

// IncompleteError says that a request for short-lived credentials does not name the identity to use.
type IncompleteError struct {
	// Fields are those of the providerSpec that are missing.
	Fields []string
}

func (e IncompleteError) Error() string {
	return "short-lived credentials need " + strings.Join(e.Fields, ", ") + " in spec.providerSpec, so no Secret was created"
}

// Error is a call that failed. The same failure has the same text, with no credential in it.
type Error struct {
	// Call is what was tried, Code the cloud's word for the refusal, and Message its sentence.
	Call, Code, Message string
	// Passing is set if time alone should cure it: throttling, or a write that has yet to spread.
	Passing bool
}

func (e *Error) Error() string {
	return strings.Join(slices.DeleteFunc([]string{e.Call, e.Code, e.Message}, func(part string) bool { return part == "" }), ": ")
}

// HasCode reports whether the cloud refused a call with a code.
func HasCode(err error, code string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}

// IsPassing reports whether time alone should cure a failure.
func IsPassing(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Passing
}

// varying matches the IDs of requests and of keys, encoded details, and times.
var varying = regexp.MustCompile(`[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\bA[KS]IA\w{12,}|\b[0-9a-f]{40}\b|[\w+=-]{130,}|\d{4}-?\d\d-?\d\dT[\d:.]+Z`)

// Refusal returns the Error for a cloud's answer, with the given secrets taken out of it.
func Refusal(call, code, message string, secrets ...string) *Error {
	clean := func(text string) string {
		for _, secret := range secrets {
			// What is shorter is no credential, and may be part of any word.
			if len(secret) >= 8 {
				text = strings.ReplaceAll(text, secret, "...")
			}
		}
		return fmt.Sprintf("%.*s", longestMessage, varying.ReplaceAllString(strings.Join(strings.Fields(text), " "), "..."))
	}
	return &Error{Call: call, Code: clean(code), Message: clean(message)}
}

// Unanswered returns the Error for a call that got no answer which an SDK could read. It repeats nothing
// that the other side sent, and no local port.
func Unanswered(call string, err error) *Error {
	failure := &Error{Call: call, Message: "the endpoint's answer is not one of this cloud's API"}
	if refused, ok := errors.AsType[*egress.RefusedError](err); ok {
		failure.Message = refused.Error()
	} else if errors.Is(err, errTooLong) {
		failure.Message = errTooLong.Error()
	} else if errors.Is(err, context.DeadlineExceeded) {
		failure.Message = "the endpoint did not answer in time"
	} else if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		failure.Message = "cannot resolve " + lookup.Name
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		failure.Message = fmt.Sprintf("cannot reach %v: %v", network.Addr, network.Err)
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		failure.Message = Refusal(call, "", request.Err.Error()).Message
	}
	return failure
}

// NotOurs is the failure of a change to something that lacks the identity's tag.
func NotOurs(kind, name string) error {
	return fmt.Errorf("the %s %s exists in the cloud without this request's tag, so it is left alone", kind, name)
}
