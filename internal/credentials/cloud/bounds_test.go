package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

// answering gives every request the same body.
type answering string

func (a answering) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{Body: io.NopCloser(strings.NewReader(string(a)))}, nil
}

func TestThePagesOfAListShareTheLimitOfOneAnswer(t *testing.T) {
	const tries = 2000
	for name, c := range map[string]struct {
		ctx        context.Context
		size, read int
	}{
		"separate answers": {t.Context(), 100, tries},
		"one long answer":  {t.Context(), longestAnswer, 0},
		"empty pages":      {Paged(t.Context()), 0, 1024},
		"long pages":       {Paged(t.Context()), 5 << 20, 3},
	} {
		transport, read := Bounded{answering(strings.Repeat("x", c.size))}, 0
		for ; read < tries; read++ {
			response, err := transport.RoundTrip(new(http.Request).WithContext(c.ctx))
			if err != nil {
				t.Fatal(err)
			}
			_, err = io.Copy(io.Discard, response.Body)
			if errors.Is(errors.Join(err, response.Body.Close()), errTooLong) {
				break
			}
		}
		if read != c.read {
			t.Errorf("%s: read %d, want %d", name, read, c.read)
		}
	}
}
