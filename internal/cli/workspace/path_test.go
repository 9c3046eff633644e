package workspace

import (
	"strings"
	"testing"
)

func TestPathsResolveAsInAShell(t *testing.T) {
	for path, want := range map[string]string{
		"team":        "root:org:team",
		"a:b":         "root:org:a:b",
		".":           "root:org",
		"..":          "root",
		"..:other":    "root:other",
		"root":        "root",
		":":           "root",
		"root:a":      "root:a",
		":root:a:..":  "root",
		".:root":      "root:org:root",
		"rooted:tree": "root:org:rooted:tree",
	} {
		if got, err := resolve("root:org", path); got != want || err != nil {
			t.Errorf("%q is %q, %v; want %q", path, got, err, want)
		}
	}
}

func TestABadPathSaysWhatIsWrong(t *testing.T) {
	for path, want := range map[string]string{
		"":        "empty",
		"..:..":   "no parent",
		":shop":   "must be root",
		"Shop":    `"Shop" is no workspace's name`,
		"a/b":     `":" joins names`,
		"root::a": `"" is no workspace's name`,
		"*":       `"*" is no workspace's name`,
	} {
		if _, err := resolve("root:org", path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", path, err, want)
		}
	}
}
