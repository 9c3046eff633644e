// Package cli is the atoll command line. Its commands are plain API clients, and none of them imports
// the server: those that run a hub live in subpackages and are handed to Main.
//
// Data goes to stdout and progress to stderr. A command reaches the hub only through its session, which
// refuses a server that is not Atoll. Commands parse and print; what they do lives in subpackages.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// repeatWindow is how long further interrupts count as the first. One Ctrl-C can arrive twice: from the
// terminal, and again from a parent such as timeout(1) that passes it on.
const repeatWindow = 2 * time.Second

// Main runs the command line with the extra commands added, and returns the exit code. The first
// interrupt ends the command's context, so that it can clean up; a later one ends the process.
func Main(extra ...*cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatWindow, stop) })

	root := newRoot(extra)
	adaptToName(root, os.Args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "error:", asCalled(root, withAdvice(cmd, err)))
	return 1
}

func newRoot(extra []*cobra.Command) *cobra.Command {
	root := group("atoll", "Deliver a team's manifests from its workspace to many clusters")
	root.Long = introduction
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetFlagErrorFunc(usageError)

	s := newSession(root.PersistentFlags())
	root.AddCommand(
		newLoginCommand(s),
		newWorkspaceCommand(s),
		newAPICommand(s),
		newClusterCommand(s),
		newGetCommand(s),
		newLogsCommand(s),
		newStatusCommand(s),
		newConsoleCommand(s),
		newWhyCommand(s),
		newDiffCommand(s),
		newRolloutCommand(s),
		newSimulateCommand(s),
		newKubeFedCommand(s),
		newCredentialsCommand(s),
		newAgentCommand(s),
		newBackupCommand(s),
		newAdminKubeconfigCommand(),
		newDoctorCommand(s),
		newVersionCommand(),
		newReferenceCommand(),
	)
	root.AddCommand(extra...)
	arrangeHelp(root)
	s.addCompletions(root)
	for cmd := range commandsFrom(root) {
		cmd.Args = explained(cmd.Args)
		if cmd.Flags().Lookup("output") != nil {
			cmd.RunE = coloured(cmd.RunE)
		}
	}
	return root
}

// commandsFrom yields a command and all that are below it.
func commandsFrom(top *cobra.Command) iter.Seq[*cobra.Command] {
	all := []*cobra.Command{top}
	for _, child := range top.Commands() {
		all = slices.AppendSeq(all, commandsFrom(child))
	}
	return slices.Values(all)
}

// group returns a command that only holds others. Left to itself, cobra answers an unknown subcommand
// of a group with help and success.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:                        use,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		Args:                       cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("unknown command %q; did you mean \"%s %s\"?", args[0], cmd.CommandPath(), near[0])
			}
			return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// arguments checks that a command has between least and most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return errors.New("missing argument")
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q", strings.Join(args[most:], " "))
		default:
			return nil
		}
	}
}

// explained has a wrong set of arguments or flags answered with the command's usage. check may be nil.
func explained(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if check != nil {
			err = cmp.Or(check(cmd, args), err)
		}
		if err != nil {
			return fmt.Errorf("%w; usage: %s", err, cmd.UseLine())
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
}
