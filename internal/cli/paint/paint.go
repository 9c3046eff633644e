// Package paint colours the states in a finished view. It runs last, so that columns are aligned without
// its codes, and those are the only ones that reach the terminal. It adds nothing that the words do not say.
package paint

import (
	"bytes"
	"io"
	"regexp"
)

const (
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
	reset  = "\x1b[0m"
)

// rule colours the second group of its pattern.
type rule struct {
	colour  string
	pattern *regexp.Regexp
}

// cell matches some words where they are all of a table's cell, other than the first: that is a name.
func cell(words string) string { return `(\S {2,})(` + words + `)( {2,}|$)` }

// level matches some words where they open a finding.
func level(words string) string { return `^( *)(` + words + `)( {2,})` }

// heading matches some words where they end a placement's first line.
func heading(words string) string { return `^((?:cluster)?placement \S+: )(` + words + `)()$` }

var rules = []rule{
	{green, regexp.MustCompile(`^()(\+.*)()$`)},
	{red, regexp.MustCompile(`^()(-.*)()$`)},
	{green, regexp.MustCompile(heading(`delivered and ready`))},
	{yellow, regexp.MustCompile(heading(`delivered, not ready|not known to be delivered`))},
	{red, regexp.MustCompile(heading(`not delivered`))},
	{green, regexp.MustCompile(level(`ok`))},
	{yellow, regexp.MustCompile(level(`waiting|unhealthy|warning|unknown`))},
	{red, regexp.MustCompile(level(`trouble`))},
	{green, regexp.MustCompile(cell(`Ready|Delivered|Bound|Served|Provisioned|Supplied|Running|done`))},
	{yellow, regexp.MustCompile(cell(`Ready,\S+|Connecting|Leaving|Initializing|Terminating|Pending|Unknown|Suspended|Held|Rotating|Revoking|awaiting approval|soaking until \S+`))},
	{red, regexp.MustCompile(cell(`(?:Unreachable|AgentDisconnected|EgressRefused|UntrustedCertificate|TokenRejected|InvalidConnection|DifferentCluster|Duplicate|SelfJoin)\S*|` +
		`Conflict|Refused|Drifted|Failed|CrashLoopBackOff|NotReady|halted`))},
}

// Writer colours each line that passes through it.
type Writer struct {
	To io.Writer
	// rest is a line that has yet to end.
	rest []byte
}

func (w *Writer) Write(p []byte) (int, error) {
	w.rest = append(w.rest, p...)
	end := bytes.LastIndexByte(w.rest, '\n') + 1
	var painted []byte
	for line := range bytes.Lines(w.rest[:end]) {
		painted = append(append(painted, colour(line[:len(line)-1])...), '\n')
	}
	w.rest = w.rest[end:]
	_, err := w.To.Write(painted)
	return len(p), err
}

// Flush writes a last line that has no end.
func (w *Writer) Flush() error {
	_, err := w.To.Write(w.rest)
	w.rest = nil
	return err
}

func colour(line []byte) []byte {
	for _, r := range rules {
		if r.pattern.Match(line) {
			return r.pattern.ReplaceAll(line, []byte("${1}"+r.colour+"${2}"+reset+"${3}"))
		}
	}
	return line
}
