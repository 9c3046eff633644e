package logs

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
)

func TestOnlyTheFirstOfEachFailureIsLogged(t *testing.T) {
	var out bytes.Buffer
	log := slog.New(Failures(slog.NewTextHandler(&out, nil)))
	for range 3 {
		log.Info("routine")
		log.Error("unable to answer", "err", context.Canceled)
		log.Error("failed", "key", "a")
		log.With("key", "b").Error("failed")
	}
	if got := out.String(); strings.Count(got, "\n") != 2 || !strings.Contains(got, "key=a") || !strings.Contains(got, "key=b") {
		t.Errorf("logged:\n%s", got)
	}
}
