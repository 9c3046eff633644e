package frontproxy

import (
	"crypto/x509"
	"testing"
)

func TestAWorkspacesAuthorityLastsAndVouchesForNoOther(t *testing.T) {
	const entry = "requestheader-client-ca-file"
	hub, restarted, otherHub := New([]byte("secret"), nil), New([]byte("secret"), nil), New([]byte("another"), nil)
	if published := hub.settings("ours")[entry]; published == "" || published != restarted.settings("ours")[entry] {
		t.Fatal("the authority is another after a restart")
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(hub.settings("ours")[entry]))
	for _, c := range []struct {
		reason    string
		by        *Authorities
		workspace string
		accepted  bool
	}{
		{"our own, after a restart", restarted, "ours", true},
		{"another workspace's", hub, "theirs", false},
		{"the same ID on another hub", otherHub, "ours", false},
	} {
		pair, err := c.by.ClientCertificate(c.workspace)
		if err != nil {
			t.Fatal(err)
		}
		leaf, err := x509.ParseCertificate(pair.Certificate[0])
		if err != nil {
			t.Fatal(err)
		}
		if _, err = leaf.Verify(x509.VerifyOptions{Roots: trusted, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); (err == nil) != c.accepted {
			t.Errorf("%s: verifying gave %v", c.reason, err)
		}
	}
}
