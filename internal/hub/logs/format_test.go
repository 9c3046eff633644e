package logs

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/netip"
	"testing"
)

type key struct{ name string }

func (k *key) String() string { return k.name }

func TestJSONShowsWhatTextWould(t *testing.T) {
	var out bytes.Buffer
	slog.New(new(JSON).Handler(&out)).Error("failed\n", "key", &key{"a/b"}, "err", errors.New(`"no"`), "at", netip.IPv6Loopback(), "tries", 2)
	var line struct {
		Level, Msg, Key, Err, At string
		Tries                    int
	}
	if err := json.Unmarshal(out.Bytes(), &line); err != nil || line.Level != "ERROR" || line.Msg != "failed\n" || line.Key != "a/b" || line.Err != `"no"` || line.At != "::1" || line.Tries != 2 {
		t.Errorf("logged %s (%v)", &out, err)
	}
}
