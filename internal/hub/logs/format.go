package logs

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
)

// Format is how a line of the log is written. It is the value of a flag.
type Format string

// The formats have the same fields.
const (
	Text Format = "text"
	JSON Format = "json"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in the help.
func (f *Format) Type() string { return "text|json" }

// Set accepts the name of a format.
func (f *Format) Set(name string) error {
	if Format(name) != Text && Format(name) != JSON {
		return errors.New("it must be text or json")
	}
	*f = Format(name)
	return nil
}

// Handler returns a handler that writes every line in the format.
func (f *Format) Handler(w io.Writer) slog.Handler {
	if *f != JSON {
		return slog.NewTextHandler(w, nil)
	}
	return slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		// Such a value, as the key of a controller, may have no exported field to show.
		if _, prints := attr.Value.Any().(fmt.Stringer); prints && attr.Value.Kind() == slog.KindAny {
			attr.Value = slog.StringValue(fmt.Sprint(attr.Value.Any()))
		}
		return attr
	}})
}
