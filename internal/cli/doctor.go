package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/cli/doctor"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
)

func newDoctorCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the hub and the workspace's members, and say what to do about each fault",
		Long: `Check the way to the hub, its health, room, certificate and clock, and your credentials. Then have it reach each
of the workspace's clusters, and check the placements, grants, bindings, extension servers and cloud accounts.

It changes nothing, and fails if it finds trouble. What you have no right to check is shown as unknown.`,
		Example: "  atoll doctor\n  atoll doctor --recursive -o json",
		Args:    arguments(0, 0),
	}
	recursive := cmd.Flags().BoolP("recursive", "R", false, "Check the workspaces below this one too")
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		report := s.examine(cmd, *recursive)
		switch {
		case cmd.Context().Err() != nil:
			return cmd.Context().Err()
		case out.wantsObjects():
			err = out.printView(cmd.OutOrStdout(), "Diagnosis", "hub", &report)
		default:
			err = printChecks(cmd.OutOrStdout(), report.Checks, out.wide())
		}
		if troubles := report.Count(doctor.Trouble); troubles > 0 {
			return fmt.Errorf("%d of %d checks found trouble", troubles, len(report.Checks))
		}
		return err
	}
	return cmd
}

func (s *session) examine(cmd *cobra.Command, recursive bool) doctor.Report {
	defer ongoing.Start(cmd.ErrOrStderr(), "Checking").Stop()
	current, err := s.connect(cmd)
	if err != nil {
		return doctor.Report{Checks: []doctor.Check{{Result: doctor.Trouble, Subject: "hub", Finding: withAdvice(cmd, err)}}}
	}
	return doctor.Examine(cmd.Context(), current, recursive)
}

// printChecks leaves out the later ones of many checks that passed, unless wide.
func printChecks(w io.Writer, checks []doctor.Check, wide bool) error {
	const mostPassed = 20
	if first := slices.IndexFunc(checks, func(c doctor.Check) bool { return c.Result == doctor.OK }); !wide && first >= 0 && len(checks) > first+mostPassed {
		more := doctor.Check{Result: doctor.OK, Subject: "others", Finding: fmt.Sprintf("%d more checks passed; -o wide shows all", len(checks)-first-mostPassed)}
		checks = append(checks[:first+mostPassed:first+mostPassed], more)
	}
	var rows [][]string
	for _, check := range checks {
		if rows = append(rows, []string{string(check.Result), check.Subject, check.Finding}); check.Advice != "" {
			rows = append(rows, []string{"", "", "to do: " + check.Advice})
		}
	}
	return printTable(w, rows)
}
