package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/atoll-dev/atoll/internal/cli/rollout"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

func newRolloutCommand(s *session) *cobra.Command {
	var given report.RolloutCommand
	approve := newSteeringCommand(s, "approve", report.RolloutApprovePath, &given, "Let a revision enter a stage that needs approval",
		`Approve one revision for one stage. A later revision needs approval anew. This needs the RBAC verb
"approve" on the placement, and no other; the hub records who gave it.`)
	approve.Example += "\n  atoll rollout approve shop --revision 3 --stage europe"
	approve.Flags().StringVar(&given.Revision, "revision", "", "Fail unless this revision, by number or name, is the one being rolled out")
	approve.Flags().StringVar(&given.Stage, "stage", "", "The stage to approve, instead of the next that needs it")

	pause := newSteeringCommand(s, "pause", report.RolloutPausePath, &given, "Keep every cluster on the revision that it has",
		"Update no further cluster until the rollout is resumed, whatever is edited. Drift is still corrected,\nand scaling goes on.")
	pause.Example += "\n  atoll rollout pause shop --reason \"sale until Monday\""
	pause.Flags().StringVar(&given.Reason, "reason", "", "Why, for whoever reads the status")

	resume := newSteeringCommand(s, "resume", report.RolloutResumePath, &given, "Go on after a pause, or a halt",
		"End a pause. A rollout that has halted goes on in its stage, with a new deadline.")
	resume.Example += "\n  atoll rollout resume shop --retry"
	resume.Flags().BoolVar(&given.Retry, "retry", false, "Send the latest revision again from the first stage, also after a rollback or an undo")

	undo := newSteeringCommand(s, "undo", report.RolloutUndoPath, &given, "Return the clusters to an earlier revision",
		`Return the clusters to the last earlier revision that reached them all, within each stage's maxUnavailable
and with no soak or approval. The workspace's objects stay as they are, and the next edit starts a new rollout.`)
	undo.Example += "\n  atoll rollout undo shop --to-revision 2"
	undo.Flags().StringVar(&given.Revision, "to-revision", "", "The revision to return to, by number or name")

	return group("rollout", "Follow and steer a staged rollout", newRolloutStatusCommand(s), newRolloutHistoryCommand(s), approve, pause, resume, undo)
}

// rolloutOf returns that of the placement which a command names.
func (s *session) rolloutOf(cmd *cobra.Command, placement string) (rollout.Rollout, error) {
	current, err := s.enter(cmd, nil)
	if err != nil {
		return rollout.Rollout{}, err
	}
	namespace, err := s.chosenNamespace()
	if err != nil {
		return rollout.Rollout{}, err
	}
	return rollout.Of(current, namespace, placement)
}

func newSteeringCommand(s *session, verb, route string, given *report.RolloutCommand, short, long string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " PLACEMENT", Short: short, Long: long, Example: "  atoll rollout " + verb + " shop", Args: arguments(1, 1)}
	output := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := s.rolloutOf(cmd, args[0])
		if err != nil {
			return err
		}
		answer, err := r.Steer(cmd.Context(), route, *given)
		if err != nil {
			return err
		}
		return output.reportView(cmd.OutOrStdout(), "RolloutAnswer", path.Base(args[0]), &answer, "%s", printers.EscapeTerminal(answer.Placement+": "+answer.Message))
	}
	return cmd
}

type rolloutStatusCommand struct {
	*session
	output  *output
	watch   bool
	timeout time.Duration
	// shown is the view that was drawn last.
	shown string
}

func newRolloutStatusCommand(s *session) *cobra.Command {
	c := &rolloutStatusCommand{session: s}
	cmd := &cobra.Command{
		Use:   "status PLACEMENT",
		Short: "Show a rollout's progress by stage",
		Long: `Show how far a placement's revision has come in each stage. On a terminal, or with --watch, follow it
until it is complete, and fail if it halts or is rolled back.`,
		Example: "  atoll rollout status shop\n  kubectl apply -f shop/ && atoll rollout status shop --watch --timeout 1h",
		Args:    arguments(1, 1),
		RunE:    c.run,
	}
	cmd.Flags().BoolVarP(&c.watch, "watch", "w", false, "Follow the rollout until it ends; the default on a terminal")
	cmd.Flags().DurationVar(&c.timeout, "timeout", 0, "Follow it for this long at most, and then fail")
	c.output = newOutput(cmd)
	return cmd
}

func (c *rolloutStatusCommand) run(cmd *cobra.Command, args []string) error {
	r, err := c.rolloutOf(cmd, args[0])
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("watch") {
		c.watch = c.timeout > 0 || !c.output.wantsObjects() && printers.IsTerminal(os.Stdout)
	}
	out := cmd.OutOrStdout()
	var status report.Rollout
	if c.watch {
		status, err = r.Follow(cmd.Context(), c.timeout, func(status report.Rollout) error { return c.draw(out, status) })
	} else if status, err = r.Status(cmd.Context()); err == nil {
		err = c.draw(out, status)
	}
	if err == nil && c.output.wantsObjects() {
		err = c.output.printView(out, "RolloutStatus", path.Base(args[0]), &status)
	}
	if c.watch {
		return cmp.Or(err, rollout.Failure(status))
	}
	return err
}

// draw writes a status unless it reads as the last did.
func (c *rolloutStatusCommand) draw(w io.Writer, status report.Rollout) error {
	var view strings.Builder
	if err := rollout.DrawStatus(&view, status, c.output.wide()); err != nil || view.String() == c.shown || c.output.wantsObjects() {
		return err
	}
	if c.shown != "" {
		fmt.Fprintln(w)
	}
	c.shown = view.String()
	_, err := io.WriteString(w, c.shown)
	return err
}

func newRolloutHistoryCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history PLACEMENT",
		Short: "Show what changed in each revision",
		Long: `List the revisions that are kept, with the clusters that run each, who approved it, and how it differs
from the one before. Fields are shown of the objects that you may read, and never of a Secret.`,
		Example: "  atoll rollout history shop\n  atoll rollout history clusterplacement/platform -o wide",
		Args:    arguments(1, 1),
	}
	output := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := s.rolloutOf(cmd, args[0])
		if err != nil {
			return err
		}
		history, err := r.History(cmd.Context())
		switch {
		case err != nil:
			return err
		case output.wantsObjects():
			return output.printView(cmd.OutOrStdout(), "RolloutHistory", path.Base(args[0]), &history)
		case len(history.Revisions) == 0:
			cmd.PrintErrf("No revision of %s has been cut yet.\n", history.Placement)
		}
		return rollout.DrawHistory(cmd.OutOrStdout(), history, output.wide())
	}
	return watchable(cmd)
}
