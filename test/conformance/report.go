package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
)

// manualPath is the page that gives the reason for each exception. It is the only list of them.
const manualPath = "docs/conformance.md"

var tags = regexp.MustCompile(`\[[^]]*]`)

// title is a spec's name without its tags, as the manual writes it.
func (s spec) title() string {
	return strings.Join(strings.Fields(tags.ReplaceAllString(s.Name, "")), " ")
}

// comparison is how each spec ended there, on kube-apiserver, and here, in the workspace.
type comparison struct {
	specs       []spec
	there, here map[spec]outcome
	manual      string
}

// report prints the counts and every spec that passes on one side only. It fails if one that passes
// only there is not in the manual, or if one did not run.
func (c comparison) report(w io.Writer) error {
	var text strings.Builder
	c.writeCounts(&text)
	explained := func(s spec) bool { return strings.Contains(c.manual, "`"+s.title()+"`") }
	onlyThere := func(s spec) bool { return c.there[s] == passed && c.here[s] != passed }
	c.writeList(&text, "Pass only in the workspace", func(s spec) bool { return c.here[s] == passed && c.there[s] != passed })
	c.writeList(&text, "Pass only on kube-apiserver, for a reason in "+manualPath, func(s spec) bool { return onlyThere(s) && explained(s) })
	unexplained := c.writeList(&text, "Pass only on kube-apiserver, unexplained", func(s spec) bool { return onlyThere(s) && !explained(s) })
	_, err := io.WriteString(w, text.String())
	if unexplained > 0 {
		err = errors.Join(err, fmt.Errorf("specs that pass on kube-apiserver, fail in the workspace and are not in %s: %d", manualPath, unexplained))
	}
	if n := count(c.there, notRun) + count(c.here, notRun); n > 0 {
		err = errors.Join(err, fmt.Errorf("runs that did not reach their spec: %d; on a busy machine, lower -busy", n))
	}
	return err
}

func (c comparison) writeCounts(text *strings.Builder) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%d SPECS\tKUBE-APISERVER\tWORKSPACE\n", len(c.specs))
	for _, ended := range []outcome{passed, failed, timedOut, skipped, notRun} {
		fmt.Fprintf(table, "%s\t%d\t%d\n", ended, count(c.there, ended), count(c.here, ended))
	}
	_ = table.Flush() // a strings.Builder does not fail
}

// writeList writes the specs that belong under a heading, and returns their number.
func (c comparison) writeList(text *strings.Builder, heading string, belongs func(spec) bool) int {
	var lines []string
	for _, s := range c.specs {
		if belongs(s) {
			lines = append(lines, fmt.Sprintf("  %s (%s there, %s here)\n", s.title(), c.there[s], c.here[s]))
		}
	}
	fmt.Fprintf(text, "\n%s: %d\n%s", heading, len(lines), strings.Join(lines, ""))
	return len(lines)
}

func count(outcomes map[spec]outcome, want outcome) int {
	n := 0
	for _, ended := range outcomes {
		if ended == want {
			n++
		}
	}
	return n
}
