package cli

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// watchPause is the least time between two looks.
const watchPause = time.Second

// ages are what changes in a view by the mere passing of time.
var ages = regexp.MustCompile(`(?m)  (\d+[smhdy]){1,2}(  |$)|\b(\d+[smhdy]){1,2} ago\b`)

// watchable adds --watch to a command that has -o, and only reads.
func watchable(cmd *cobra.Command) *cobra.Command {
	watch := cmd.Flags().BoolP("watch", "w", false, "Print it again whenever it changes, until interrupted")
	show := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*watch {
			return show(cmd, args)
		}
		return follow(cmd, func() error { return show(cmd, args) })
	}
	return cmd
}

// follow looks again and again, since the hub computes its views when asked. A first look that gives nothing
// but an error ends it. After that, an error is one more thing to show, so it outlasts a restart of the hub.
func follow(cmd *cobra.Command, look func() error) error {
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	defer cmd.SetOut(stdout)
	defer cmd.SetErr(stderr)
	separator := map[string]string{"": "\n", "wide": "\n", "name": "\n", "yaml": "---\n"}[cmd.Flag("output").Value.String()]
	var shown string
	for first := true; ; first = false {
		var view, notes strings.Builder
		cmd.SetOut(&view)
		cmd.SetErr(&notes)
		began := time.Now()
		switch err := look(); {
		case cmd.Context().Err() != nil:
			return nil
		case err != nil && first && view.Len() == 0:
			fmt.Fprint(stderr, notes.String())
			return err
		case err != nil:
			fmt.Fprintf(&notes, "error: %v; still watching\n", err)
		}
		if gist := gistOf(view.String() + notes.String()); gist != shown {
			if !first && view.Len() > 0 {
				fmt.Fprint(stdout, separator)
			}
			if _, err := fmt.Fprint(stdout, view.String()); err != nil {
				return err
			}
			fmt.Fprint(stderr, notes.String())
			shown = gist
		}
		select {
		case <-cmd.Context().Done():
			return nil
		// A view that is slow to get does not keep the hub busy.
		case <-time.After(max(watchPause, 3*time.Since(began))):
		}
	}
}

// gistOf leaves out of a view its ages, and the widths of its columns, which those change.
func gistOf(view string) string {
	return strings.Join(strings.Fields(ages.ReplaceAllString(view, " ")), " ")
}
