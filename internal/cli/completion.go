package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
)

// completionTimeout is how long a shell waits for the hub.
const completionTimeout = 5 * time.Second

// completer returns what may stand where the user has typed the start of a word.
type completer func(cmd *cobra.Command, typed string) ([]string, error)

func oneOf(words ...string) completer {
	return func(*cobra.Command, string) ([]string, error) { return words, nil }
}

// addCompletions completes each argument by what its command's usage calls it, and each flag by its name.
func (s *session) addCompletions(root *cobra.Command) {
	arguments := map[string]completer{
		"PATH": s.workspacePaths, "PATH:EXPORT": s.exportPaths, "PLACEMENT": s.placementNames, "REQUEST": s.namesOf(requests),
		"KIND": s.kinds, "KIND/NAME": s.objects,
		"cluster NAME": s.namesOf(clusters), "api NAME": s.namesOf(exports), "credentials NAME": s.namesOf(cloudAccounts),
	}
	flags := map[string]completer{
		"output": oneOf("wide", "json", "yaml", "name"), "wait": oneOf("delivered", "ready"),
		"platform": oneOf(texts(platforms)...), "mode": oneOf(texts(modes)...),
		"cluster": s.namesOf(clusters), "clusters": s.namesOf(clusters), "namespace": s.namesOf(namespaces), "type": s.typeNames,
		"context": contextsOf("kubeconfig"), "member-context": contextsOf("member-kubeconfig"),
	}
	for cmd := range commandsFrom(root) {
		if cmd.HasParent() && !cmd.HasAvailableSubCommands() {
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
				name := argumentName(cmd, len(args))
				if name == "FILE" {
					return nil, cobra.ShellCompDirectiveDefault
				}
				if cmd.Name() == "get" && len(args) > 0 {
					return s.namesOfKind(args[0]).complete(cmd, typed)
				}
				return arguments[name].complete(cmd, typed)
			}
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if c := flags[flag.Name]; c != nil && !flag.Hidden && flag.Value.Type() != "bool" {
				// It fails only for a flag that has a completion of its own.
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
					return c.complete(cmd, typed)
				})
			}
		})
	}
}

// flagsInUsage is the end of a usage line, from its first flag on.
var flagsInUsage = regexp.MustCompile(` (\| |\[)?-.*`)

// argumentName returns what a command's usage calls an argument, such as PATH for "use [PATH | -]", or "".
// NAME says too little, so it comes after the name of the command's group.
func argumentName(cmd *cobra.Command, position int) string {
	names := strings.Fields(flagsInUsage.ReplaceAllString(cmd.Use, ""))[1:]
	if position >= len(names) && (len(names) == 0 || !strings.Contains(names[len(names)-1], "...")) {
		return ""
	}
	name := strings.TrimLeft(names[min(position, len(names)-1)], "[(")
	if end := strings.IndexAny(name, "[]|.)"); end >= 0 {
		name = name[:end]
	}
	if name == "NAME" && cmd.HasParent() {
		return cmd.Parent().Name() + " NAME"
	}
	return name
}

// complete offers nothing if the hub does not answer: an error would only garble the user's line.
func (c completer) complete(cmd *cobra.Command, typed string) ([]string, cobra.ShellCompDirective) {
	directive := cobra.ShellCompDirectiveNoFileComp
	if c == nil {
		return nil, directive
	}
	ctx, cancel := context.WithTimeout(cmd.Root().Context(), completionTimeout)
	defer cancel()
	cmd.SetContext(ctx)
	words, err := c(cmd, typed)
	if err != nil {
		cobra.CompDebugln(err.Error(), false)
	}
	var matches []string
	for _, word := range words {
		if !strings.HasPrefix(word, typed) {
			continue
		}
		if matches = append(matches, word); strings.HasSuffix(word, ":") || strings.HasSuffix(word, "/") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches), directive
}

// contextsOf completes the contexts of the kubeconfig that a flag names, or else of the default one.
func contextsOf(flag string) completer {
	return func(cmd *cobra.Command, _ string) ([]string, error) {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath = cmd.Flag(flag).Value.String()
		config, err := rules.Load()
		if err != nil {
			return nil, err
		}
		return slices.Collect(maps.Keys(config.Contexts)), nil
	}
}

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}
