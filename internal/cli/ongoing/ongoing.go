// Package ongoing tells what a command is doing, once that has lasted long enough for someone to wonder.
// It writes whole lines, which suit a log as well as a terminal.
package ongoing

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/cli-runtime/pkg/printers"
)

const (
	silence  = 2 * time.Second
	interval = 10 * time.Second
)

// Work is something under way.
type Work struct {
	text    atomic.Value
	bytes   atomic.Int64
	stopped chan struct{}
	teller  sync.WaitGroup
}

// Start tells w of some work from time to time, until Stop is called.
func Start(w io.Writer, format string, args ...any) *Work {
	work, began := &Work{stopped: make(chan struct{})}, time.Now()
	work.Set(format, args...)
	work.teller.Go(func() {
		for pause := silence; ; pause = interval {
			select {
			case <-work.stopped:
				return
			case <-time.After(pause):
				fmt.Fprintln(w, work.line(time.Since(began)))
			}
		}
	})
	return work
}

// Set changes what the next line says.
func (w *Work) Set(format string, args ...any) {
	w.text.Store(printers.EscapeTerminal(fmt.Sprintf(format, args...)))
}

// Write counts bytes as done, as the side of an io.TeeReader.
func (w *Work) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return len(p), nil
}

// Stop returns once nothing more will be written.
func (w *Work) Stop() {
	close(w.stopped)
	w.teller.Wait()
}

func (w *Work) line(taken time.Duration) string {
	measure := taken.Round(time.Second).String()
	if bytes := w.bytes.Load(); bytes > 0 {
		measure += fmt.Sprintf(", %.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%s (%s)", w.text.Load(), measure)
}
