package credentials

import (
	"fmt"
	"slices"
	"strings"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// beyond returns what a request asks for that limits do not list.
func beyond(limits *credentialsv1.Limits, asks cloud.Asks) []string {
	if limits == nil {
		return nil
	}
	uncovered := func(asked, patterns []string) []string {
		return slices.DeleteFunc(slices.Clone(asked), func(text string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { return covers(pattern, text) })
		})
	}
	return slices.Concat(uncovered(asks.Actions, limits.Actions), uncovered(asks.Roles, limits.Roles))
}

// covers reports whether a pattern allows all that a text may stand for. A wildcard in the text is taken
// as a character, which only a * in the pattern matches.
func covers(pattern, text string) bool {
	pieces := strings.Split(strings.ToLower(pattern), "*")
	rest, ok := strings.CutPrefix(strings.ToLower(text), pieces[0])
	if !ok || len(pieces) == 1 {
		return ok && rest == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if _, rest, ok = strings.Cut(rest, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[len(pieces)-1])
}

// some lists the first few of many things.
func some(things []string, separator string) string {
	const shown = 5
	if len(things) <= shown {
		return strings.Join(things, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(things[:shown], separator), separator, len(things)-shown)
}
