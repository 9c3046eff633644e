// Package differential sends the same requests to two Kubernetes APIs and compares their answers: the
// code, the content type, the warnings and the whole body. Only what two servers cannot agree on is
// masked first; mask.go lists it.
//
// No controller may change the objects in use, or the answers would depend on timing.
package differential

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

// Pair is a reference server and one under test. After the first difference or failure it sends
// nothing more, since their contents may have parted, and Err says what happened.
type Pair struct {
	ctx     context.Context
	servers [2]*server
	err     error
	// Codes counts the answers on which the two agreed, by status code.
	Codes map[int]int
}

// Answers holds the reference's answer, and then the other's.
type Answers [2]Answer

// Difference is the error of a request that the two servers answered differently.
type Difference struct {
	Request Request
	Diff    string
}

func (d *Difference) Error() string {
	return fmt.Sprintf("the answers differ (- reference, + under test) to %s\n%s", d.Request, d.Diff)
}

// NewPair returns a pair whose requests end with the context.
func NewPair(ctx context.Context, reference, underTest *rest.Config) *Pair {
	p := &Pair{ctx: ctx, Codes: map[int]int{}}
	if p.servers[0], p.err = newServer(reference); p.err == nil {
		p.servers[1], p.err = newServer(underTest)
	}
	return p
}

// Err returns the first difference or failure.
func (p *Pair) Err() error { return p.err }

// Send sends a request to both servers.
func (p *Pair) Send(request Request) Answers {
	return p.Follow(Answers{}, func(Answer) Request { return request })
}

// Follow sends each server a request made from its own earlier answer, so that it can carry that
// server's UID, resourceVersion or continue token. The two must also agree on whether the version moved.
func (p *Pair) Follow(earlier Answers, next func(Answer) Request) Answers {
	return p.exchange(earlier, next, func(Answer) bool { return true })
}

// Await repeats a request to each server until its answer is ready, and compares those answers.
func (p *Pair) Await(request Request, ready func(Answer) bool) Answers {
	return p.exchange(Answers{}, func(Answer) Request { return request }, ready)
}

func (p *Pair) exchange(earlier Answers, next func(Answer) Request, ready func(Answer) bool) Answers {
	var answers Answers
	var masked [2]maskedAnswer
	for i, s := range p.servers {
		if p.err != nil {
			return Answers{}
		}
		answers[i], p.err = p.poll(s, next(earlier[i]), ready)
		masked[i] = s.mask.answer(answers[i], earlier[i])
	}
	if p.err != nil {
		return Answers{}
	}
	if diff := cmp.Diff(masked[0], masked[1]); diff != "" {
		p.err = &Difference{Request: next(earlier[0]), Diff: diff}
		return Answers{}
	}
	p.Codes[answers[0].Code]++
	return answers
}

func (p *Pair) poll(s *server, request Request, ready func(Answer) bool) (Answer, error) {
	var last Answer
	err := wait.PollUntilContextCancel(p.ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		answer, err := s.send(ctx, request)
		if err != nil {
			return false, err
		}
		last = answer
		// kube-apiserver asks for patience while a resource's cache fills, or lags.
		waiting := answer.Code == http.StatusTooManyRequests || bytes.Contains(answer.Body, []byte(metav1.CauseTypeResourceVersionTooLarge))
		return !waiting && ready(answer), nil
	})
	if err != nil {
		return last, fmt.Errorf("%s: %s: %w\nlast answer: %d %s", s.url, request, err, last.Code, last.Body)
	}
	return last, nil
}
