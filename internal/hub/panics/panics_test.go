package panics

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/server/filters"
	"k8s.io/klog/v2"
)

func TestAnUpstreamWorkerThatPanicsRunsAgain(t *testing.T) {
	Contain()
	ctx, stop := context.WithCancel(klog.NewContext(t.Context(), logr.Discard()))
	defer stop()
	runs := 0
	wait.UntilWithContext(ctx, func(context.Context) {
		if runs++; runs == 1 {
			panic("boom")
		}
		stop()
	}, 0)
	if runs != 2 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestAnAbortedAnswerStillLooksBroken(t *testing.T) {
	Contain()
	server := httptest.NewServer(filters.WithPanicRecovery(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}), &request.RequestInfoFactory{}))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.ReadAll(response.Body); err == nil {
		t.Error("the answer ended as if it were whole")
	}
}
