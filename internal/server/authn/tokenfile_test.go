package authn

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func tokenFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tokens.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestATokenFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "secret,alice,1,\"dev,ops\"\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for reason, content := range map[string]string{
		"a header":             "Token,User,UID,Groups\n" + clean,
		"clean":                clean,
		"byte order mark":      "\ufeff" + clean,
		"UTF-16":               utf16,
		"Windows line ends":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"spaces":               "secret , alice, 1, \"dev, ops\"",
		"comments, empty rows": "# token,user,uid\n\n,,,\n" + clean,
	} {
		tokens, err := TokenFile(tokenFile(t, content))
		if err != nil {
			t.Errorf("%s: %v", reason, err)
			continue
		}
		if _, ok, _ := tokens.AuthenticateToken(t.Context(), "Token"); ok {
			t.Errorf("%s: a column's name is a token", reason)
		}
		response, ok, err := tokens.AuthenticateToken(t.Context(), "secret")
		if !ok || err != nil || response.User.GetName() != "alice" || !slices.Equal(response.User.GetGroups(), []string{"dev", "ops"}) {
			t.Errorf("%s: got %+v, %v", reason, response, err)
		}
	}
}

func TestAnAmbiguousTokenFileIsRefusedWithoutShowingAToken(t *testing.T) {
	for content, want := range map[string]string{
		"secret;alice;1\n":               "line 1: want token,user,uid",
		"secret,alice,1\nsecret,bob,2\n": "line 2: this token already belongs to alice",
		"secret,alice,1,dev,ops\n":       "double quotes",
		"secret,ren\xe9,1\n":             "invalid UTF-8",
	} {
		_, err := TokenFile(tokenFile(t, content))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
