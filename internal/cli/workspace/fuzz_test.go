package workspace

import (
	"regexp"
	"testing"
)

func FuzzAPathResolvesToNamesAloneFromAnywhere(f *testing.F) {
	for _, seed := range []string{"team", "..:b", "..:..:..", ":", ":root:a", ":user:ann", "root:.", "a::b", "../x", "A"} {
		f.Add(seed)
	}
	full := regexp.MustCompile(`^(root|user)(:[a-z0-9-]{1,63})*$`)
	f.Fuzz(func(t *testing.T, path string) {
		resolved, err := resolve("root:org:a", path)
		if err != nil {
			return
		}
		if again, err := resolve("root:other", ":"+resolved); !full.MatchString(resolved) || err != nil || again != resolved {
			t.Errorf("%q gives %q, and that gives %q, %v", path, resolved, again, err)
		}
	})
}
