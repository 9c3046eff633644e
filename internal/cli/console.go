package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"
)

func newConsoleCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console [PATH]",
		Short: "Open the hub's console in a browser, signed in as you",
		Long: `Print a link that opens the current workspace, or another, in the hub's console. On a terminal, open it too.

The link works once. Whoever opens it acts with your credentials, so do not share it.`,
		Example: "  atoll console\n  atoll console root:shop --open=false",
		Args:    arguments(0, 1),
	}
	open := cmd.Flags().Bool("open", true, "Open the link in a browser, if the output is a terminal")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		current, err := s.enter(cmd, args)
		if err != nil {
			return err
		}
		address, link, err := current.ConsoleLink(cmd.Context())
		if err != nil {
			return err
		}
		cmd.PrintErrf("This link signs one browser in as %s, until %s:\n", printers.EscapeTerminal(link.User), link.Expires.Local().Format(time.TimeOnly))
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), printers.EscapeTerminal(address)); err != nil {
			return err
		}
		if *open && term.IsTerminal(int(os.Stdout.Fd())) {
			// If no browser opens, the user has the address.
			browser.Stdout, browser.Stderr = io.Discard, io.Discard
			_ = browser.OpenURL(address)
		}
		return nil
	}
	return cmd
}
