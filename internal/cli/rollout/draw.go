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
)

// The bounds of a view that is not wide.
const (
	maxLines = 10
	maxNames = 6
	maxValue = 60
)

// DrawStatus writes a rollout stage by stage. Times in it are points and not spans, so that it reads the
// same until something happens.
func DrawStatus(w io.Writer, status report.Rollout, wide bool) error {
	var view strings.Builder
	fmt.Fprintf(&view, "%s: %s\n", status.Placement, status.Message)
	if pause := status.Pause; pause != nil {
		fmt.Fprintf(&view, "  paused by %s at %s: %s\n", pause.By, pause.At.Local().Format(time.DateTime), cmp.Or(pause.Reason, "no reason given"))
	}
	var troubles []string
	table := printers.GetNewTabWriter(&view)
	fmt.Fprintln(table, "\n  STAGE\tUPDATED\tREADY\tSTATE\tCLUSTERS")
	for _, stage := range status.Stages {
		var names []string
		var updated, ready int
		for _, cluster := range stage.Clusters {
			names = append(names, cluster.Name)
			if cluster.Lack != "" {
				troubles = append(troubles, cluster.Name+": "+cluster.Lack)
			}
			if cluster.Revision != "" && cluster.Revision == status.Revision {
				if updated++; cluster.Ready {
					ready++
				}
			}
		}
		fmt.Fprintf(table, "  %s\t%d/%d\t%d/%[3]d\t%[5]s\t%s\n", stage.Name, updated, len(names), ready, stateOf(stage), list(names, wide))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	if len(troubles) > 0 {
		view.WriteString("\n")
	}
	writeLines(&view, troubles, wide)
	return printers.WriteEscaped(w, view.String())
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
	var view strings.Builder
	for i, revision := range history.Revisions {
		if i > 0 {
			view.WriteString("\n")
		}
		fmt.Fprintf(&view, "revision %d (%s), cut %s ago", revision.Number, revision.Name, duration.HumanDuration(time.Since(revision.Cut.Time)))
		if revision.Completed {
			view.WriteString(", completed")
		}
		if len(revision.Clusters) > 0 {
			view.WriteString(", on " + list(revision.Clusters, wide))
		}
		view.WriteString("\n")
		for _, approval := range revision.Approvals {
			fmt.Fprintf(&view, "  approved for stage %s by %s at %s\n", approval.Stage, approval.By, approval.At.Local().Format(time.DateTime))
		}
		var lines []string
		for _, change := range revision.Changes {
			lines = append(lines, change.Action+" "+change.Object)
			for _, field := range change.Fields {
				lines = append(lines, fmt.Sprintf("  %s: %s -> %s", field.Path, value(field.From, wide), value(field.To, wide)))
			}
		}
		writeLines(&view, lines, wide)
	}
	return printers.WriteEscaped(w, view.String())
}

func value(text string, wide bool) string {
	if short := fmt.Sprintf("%.*s", maxValue, text); !wide && short != text {
		return short + "..."
	}
	return cmp.Or(text, "(none)")
}

func writeLines(view *strings.Builder, lines []string, wide bool) {
	for i, line := range lines {
		if i == maxLines && !wide {
			fmt.Fprintf(view, "  and %d more lines; -o wide shows all\n", len(lines)-i)
			return
		}
		view.WriteString("  " + line + "\n")
	}
}

func list(names []string, wide bool) string {
	if more := len(names) - maxNames; more > 0 && !wide {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), more)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
