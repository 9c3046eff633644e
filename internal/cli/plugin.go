package cli

import (
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"
)

// mention is this program's name where a text tells the user to run it.
var mention = regexp.MustCompile(`(?m)(^  |"|&& |run: )atoll( [a-z])`)

// adaptToName has the program be what kubectl takes it for, if it was run through a link with a plugin's name.
func adaptToName(root *cobra.Command, args []string) {
	switch filepath.Base(args[0]) {
	case "kubectl_complete-atoll":
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	case "kubectl-atoll":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl atoll"}
		for cmd := range commandsFrom(root) {
			cmd.Long, cmd.Example = asCalled(root, cmd.Long), asCalled(root, cmd.Example)
		}
	}
}

// asCalled returns a text with the commands in it as this user would type them.
func asCalled(root *cobra.Command, text string) string {
	return mention.ReplaceAllString(text, "${1}"+root.DisplayName()+"${2}")
}
