package rollout

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

// The bounds of a view that is not wide.
const (
	maxLines = 10
	maxValue = 60
)

// DrawStatus writes a rollout stage by stage. Times in it are points and not spans, so that it reads the
// same until something happens.
func DrawStatus(w io.Writer, status report.Rollout, wide bool) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", status.Placement, status.Message)
	if pause := status.Pause; pause != nil {
		fmt.Fprintf(&out, "  paused by %s at %s: %s\n", pause.By, pause.At.Local().Format(time.DateTime), cmp.Or(pause.Reason, "no reason given"))
	}
	var troubles []string
	table := printers.GetNewTabWriter(&out)
	fmt.Fprintln(table, "\n  STAGE\tUPDATED\tREADY\tSTATE\tCLUSTERS")
	for _, stage := range status.Stages {
		var names []string
		updated, ready := view.StageProgress(stage, status.Revision)
		for _, cluster := range stage.Clusters {
			names = append(names, cluster.Name)
			if cluster.Lack != "" {
				troubles = append(troubles, cluster.Name+": "+cluster.Lack)
			}
		}
		fmt.Fprintf(table, "  %s\t%d/%d\t%d/%[3]d\t%[5]s\t%s\n", stage.Name, updated, len(names), ready, stateOf(stage), list(names, wide))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	if len(troubles) > 0 {
		out.WriteString("\n")
	}
	writeLines(&out, troubles, wide)
	return printers.WriteEscaped(w, out.String())
}

func stateOf(stage report.Stage) string {
	state := stage.State
	switch {
	case stage.Until == nil:
	case state == "soaking":
		state += " until " + stage.Until.Local().Format(time.TimeOnly)
	default:
		state += ", deadline " + stage.Until.Local().Format(time.TimeOnly)
	}
	if stage.Approval != nil {
		state += ", approved by " + stage.Approval.By
	}
	return state
}

// DrawHistory writes what changed in each revision.
func DrawHistory(w io.Writer, history report.History, wide bool) error {
	var out strings.Builder
	for i, revision := range history.Revisions {
		if i > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "revision %d (%s), cut %s ago", revision.Number, revision.Name, duration.HumanDuration(time.Since(revision.Cut.Time)))
		if revision.Completed {
			out.WriteString(", completed")
		}
		if len(revision.Clusters) > 0 {
			out.WriteString(", on " + list(revision.Clusters, wide))
		}
		out.WriteString("\n")
		for _, approval := range revision.Approvals {
			fmt.Fprintf(&out, "  approved for stage %s by %s at %s\n", approval.Stage, approval.By, approval.At.Local().Format(time.DateTime))
		}
		var lines []string
		for _, change := range revision.Changes {
			lines = append(lines, change.Action+" "+change.Object)
			for _, field := range change.Fields {
				lines = append(lines, fmt.Sprintf("  %s: %s -> %s", field.Path, value(field.From, wide), value(field.To, wide)))
			}
		}
		writeLines(&out, lines, wide)
	}
	return printers.WriteEscaped(w, out.String())
}

func value(text string, wide bool) string {
	if short := fmt.Sprintf("%.*s", maxValue, text); !wide && short != text {
		return short + "..."
	}
	return cmp.Or(text, "(none)")
}

func writeLines(out *strings.Builder, lines []string, wide bool) {
	for i, line := range lines {
		if i == maxLines && !wide {
			fmt.Fprintf(out, "  and %d more lines; -o wide shows all\n", len(lines)-i)
			return
		}
		out.WriteString("  " + line + "\n")
	}
}

func list(names []string, wide bool) string {
	if wide {
		return cmp.Or(strings.Join(names, ", "), "none")
	}
	return cmp.Or(view.Names(names), "none")
}
