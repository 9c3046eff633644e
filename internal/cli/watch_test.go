package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/spf13/cobra"
)

// watchThrough watches a command that gives each of some views in turn, and is then interrupted. An empty one is a failure.
func watchThrough(t *testing.T, views ...string) (stdout, stderr string, err error) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		cmd := &cobra.Command{SilenceErrors: true, SilenceUsage: true, RunE: func(cmd *cobra.Command, _ []string) error {
			if len(views) == 0 {
				interrupt()
				return ctx.Err()
			}
			view := views[0]
			if views = views[1:]; view == "" {
				return errors.New("no hub")
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), view)
			return err
		}}
		newOutput(cmd)
		var out, notes strings.Builder
		cmd.SetOut(&out)
		cmd.SetErr(&notes)
		cmd.SetArgs([]string{"-w"})
		err = watchable(cmd).ExecuteContext(ctx)
		stdout, stderr = out.String(), notes.String()
	})
	return stdout, stderr, err
}

func TestAWatchPrintsChangesButNotAgeingAndOutlastsTheHub(t *testing.T) {
	stdout, stderr, err := watchThrough(t, "a   Pending   9s   x", "a   Pending   2m3s     x", "a   Ready   3m", "", "", "a   Ready   4m")
	if want := "a   Pending   9s   x\n\na   Ready   3m\n\na   Ready   4m\n"; stdout != want || err != nil {
		t.Errorf("got %q and %v, want %q", stdout, err, want)
	}
	if want := "error: no hub; still watching\n"; stderr != want {
		t.Errorf("stderr is %q, want %q", stderr, want)
	}
}

func TestAWatchThatFailsAtOnceEnds(t *testing.T) {
	if stdout, _, err := watchThrough(t, "", "a"); err == nil || stdout != "" {
		t.Errorf("got %q and %v, want only an error", stdout, err)
	}
}
