// Package panics keeps a panic in upstream's code from ending the hub. Upstream logs one and then lets the process
// die, which suits a program that serves one cluster. Here its workload controllers and informers run for one
// workspace among many.
package panics

import (
	"context"
	"net/http"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

var once sync.Once

// Contain has upstream log a panic and carry on, in the whole process. It must come before upstream's goroutines start.
func Contain() {
	once.Do(func() {
		utilruntime.ReallyCrash = false
		utilruntime.PanicHandlers = append(utilruntime.PanicHandlers, func(_ context.Context, cause any) {
			// This one must reach net/http, or half an answer would look whole to its client.
			if cause == any(http.ErrAbortHandler) {
				panic(cause)
			}
		})
	})
}
