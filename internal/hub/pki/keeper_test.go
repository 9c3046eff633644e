package pki

import (
	"bytes"
	"crypto/x509"
	"testing"
	"testing/synctest"
	"time"
)

func TestCertificatesAreRenewedBeforeTheyExpire(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		keeper, err := Keep(dir, []string{"localhost"})
		if err != nil {
			t.Fatal(err)
		}
		first := keeper.Current()
		go keeper.Renew(t.Context(), func() error { return nil })
		for elapsed := 1; elapsed <= 12; elapsed++ {
			<-time.After(year)
			synctest.Wait()
			now := keeper.Current()
			// A client keeps the authority that it was given for as long as that is valid.
			trusted := first.CA
			if time.Now().After(trusted.leaf.NotAfter) {
				trusted = now.CA
			}
			if _, err := now.Serving.leaf.Verify(x509.VerifyOptions{Roots: trusted.Pool(), DNSName: "localhost"}); err != nil {
				t.Fatalf("the serving certificate after %d years: %v", elapsed, err)
			}
			if _, err := now.Admin.leaf.Verify(x509.VerifyOptions{Roots: now.ClientCA.Pool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
				t.Fatalf("the administrator's certificate after %d years: %v", elapsed, err)
			}
			if served, _ := keeper.CurrentCertKeyContent(); !bytes.Equal(served, now.Serving.Cert) || !bytes.Equal(now.CA.Key, first.CA.Key) {
				t.Fatalf("after %d years an old certificate is served, or the authority has a new key", elapsed)
			}
		}
	})
}
