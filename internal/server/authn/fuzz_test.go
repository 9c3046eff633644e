package authn

import (
	"slices"
	"strings"
	"testing"
)

func FuzzATokenFileGivesNoEmptyTokenAndReadsAlikeWithAnyLineEnding(f *testing.F) {
	for _, seed := range []string{"t,ann,1,\"a, b\"\nu,bob,2", "token,user,uid\n# note\n\n t ,ann,", " ,ann,1", "t,ann,1\nt,bob,2", "\"t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		users, err := readTokens(strings.NewReader(text))
		for token, u := range users {
			if token == "" || token != strings.TrimSpace(token) || u.Name == "" || slices.Contains(u.Groups, "") {
				t.Errorf("the token %q is for %+v", token, u)
			}
		}
		windows, windowsErr := readTokens(strings.NewReader(strings.ReplaceAll(text, "\n", "\r\n")))
		if !strings.Contains(text, "\r") && (len(windows) != len(users) || (err == nil) != (windowsErr == nil)) {
			t.Errorf("it gives %v, %v, and with CRLF %v, %v", users, err, windows, windowsErr)
		}
	})
}
