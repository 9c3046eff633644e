// Package logs decides what a hub logs: failures, each once. Upstream's libraries report their routine
// work too, and repeat a failure as often as it happens.
package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/klog/v2"
)

const (
	// quietFor is how long a failure must stay away before it is logged again.
	quietFor = 10 * time.Minute
	// remembered bounds the number of distinct failures that are held back.
	remembered = 4096
)

// Setup sends the whole process's log to w. If verbose, it passes everything on.
func Setup(w io.Writer, format Format, verbose bool) {
	handler := format.Handler(w)
	if !verbose {
		handler = Failures(handler)
	}
	klog.SetSlogLogger(slog.New(handler))
}

// Failures returns a handler that passes on errors alone, and drops one that repeats.
func Failures(next slog.Handler) slog.Handler {
	return &failures{Handler: next, seen: cache.NewLRUExpireCache(remembered)}
}

type failures struct {
	slog.Handler

	seen *cache.LRUExpireCache
	// context is the attributes that were added to this handler, as text.
	context string
}

func (f *failures) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (f *failures) Handle(ctx context.Context, record slog.Record) error {
	if record.Level < slog.LevelError {
		return nil
	}
	key := f.context + record.Message
	record.Attrs(func(attr slog.Attr) bool {
		key += " " + attr.String()
		return true
	})
	if isClientsFault(key) || isRoutineRetry(key) {
		return nil
	}
	_, repeated := f.seen.Get(key)
	f.seen.Add(key, nil, quietFor)
	if repeated {
		return nil
	}
	return f.Handler.Handle(ctx, record)
}

func (f *failures) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &failures{Handler: f.Handler.WithAttrs(attrs), seen: f.seen, context: f.context + fmt.Sprint(attrs)}
}

func (f *failures) WithGroup(name string) slog.Handler {
	return &failures{Handler: f.Handler.WithGroup(name), seen: f.seen, context: f.context + name}
}

// isClientsFault recognises upstream's complaints about a client that left before its answer, or that
// sent what cannot be read. The second kind has had its answer, and can quote a Secret's values.
func isClientsFault(line string) bool {
	return slices.ContainsFunc([]string{
		http.ErrHandlerTimeout.Error(), context.Canceled.Error(), "Post-timeout activity", "client disconnected", "http2: stream closed", io.ErrClosedPipe.Error(),
		"Couldn't parse request", "failed to create typed patch object", "failed to convert new object", storage.ErrResourceVersionSetOnCreate.Error(),
	}, func(sign string) bool { return strings.Contains(line, sign) })
}

// isRoutineRetry recognises a workload controller that waits for its cache, or has lost a race to write.
func isRoutineRetry(line string) bool {
	return strings.Contains(line, "UnhandledError") &&
		(strings.Contains(line, "is not as new as written version") || strings.Contains(line, "the object has been modified"))
}
