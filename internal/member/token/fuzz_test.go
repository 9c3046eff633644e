package token

import (
	"encoding/base64"
	"net/url"
	"testing"
)

func FuzzOnlyAnAccountsTokenWithAnExpiryIsRead(f *testing.F) {
	for _, seed := range []string{`{"sub": "system:serviceaccount:a:b", "iat": 1, "exp": 2}`, `{"sub": "system:serviceaccount:../a:b", "iat": 1, "exp": 2}`, `{"exp": 1e99}`, `null`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, claims []byte) {
		encode := base64.RawURLEncoding.EncodeToString
		value := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims) + "."
		token, ok := Parse(value)
		// The account's name becomes part of a URL.
		plain := func(name string) bool { return name != "" && name != ".." && url.PathEscape(name) == name }
		if ok && (token.Value != value || !plain(token.Account.Namespace) || !plain(token.Account.Name)) || !ok && token != (Token{}) {
			t.Errorf("%s is read as %+v, %t", claims, token, ok)
		}
	})
}
