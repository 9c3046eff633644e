package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// words are those of a shell's line, where double quotes hold spaces.
var words = regexp.MustCompile(`"[^"]*"|\S+`)

func TestEveryCommandHasExamplesThatItWouldAccept(t *testing.T) {
	invocations := regexp.MustCompile(`(?m)(?:^  |&& )atoll ([^#>&|\n]*)`)
	for cmd := range commandsFrom(newRoot(nil)) {
		if cmd.Hidden || cmd.HasAvailableSubCommands() {
			continue
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, example := range invocations.FindAllStringSubmatch(cmd.Example, -1) {
			if err := accept(newRoot(nil), words.FindAllString(example[1], -1)); err != nil {
				t.Errorf("atoll %s: %v", example[1], err)
			}
		}
	}
}

func accept(root *cobra.Command, line []string) error {
	cmd, rest, err := root.Find(line)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if cmd.HasAvailableSubCommands() {
		return cobra.NoArgs(cmd, cmd.Flags().Args())
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestAnArgumentIsKnownByItsNameInTheUsage(t *testing.T) {
	for use, want := range map[string]string{
		"use [PATH | -]":                     "PATH,,",
		"export PATH FILE":                   "PATH,FILE,",
		"bind PATH:EXPORT":                   "PATH:EXPORT,,",
		"join NAME --member-kubeconfig FILE": "NAME,,",
		"resume (NAME | --restored)":         "NAME,,",
		"rotate (REQUEST... | --all)":        "REQUEST,REQUEST,REQUEST",
		"plan [REQUEST... | -f FILE]":        "REQUEST,REQUEST,REQUEST",
		"convert [-f FILE]...":               ",,",
		"get KIND[,KIND...] [NAME...]":       "KIND,NAME,NAME",
		"list":                               ",,",
	} {
		cmd := &cobra.Command{Use: use}
		if got := argumentName(cmd, 0) + "," + argumentName(cmd, 1) + "," + argumentName(cmd, 2); got != want {
			t.Errorf("the arguments of %q are %q, want %q", use, got, want)
		}
	}
}
