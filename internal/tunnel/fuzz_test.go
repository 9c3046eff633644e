package tunnel

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"regexp"
	"testing"
)

func FuzzAnOfferCountsOnlyWithAWholeVersionAndGivesItsCertificate(f *testing.F) {
	for _, seed := range []string{protocols[0], "v9.tunnel.atoll.dev, " + protocols[0], protocols[0] + "x", ",", ""} {
		f.Add(seed, []byte("certificate"))
	}
	inList := regexp.MustCompile(`(^|,)[\s\v\x85\pZ]*` + regexp.QuoteMeta(protocols[0]) + `[\s\v\x85\pZ]*(,|$)`)
	f.Fuzz(func(t *testing.T, versions string, certificate []byte) {
		r := &http.Request{Header: http.Header{}}
		r.Header.Set("Sec-WebSocket-Protocol", versions)
		r.Header.Set(certificateHeader, base64.StdEncoding.EncodeToString(certificate))
		if got, err := Offered(r); (err == nil) != inList.MatchString(versions) || err == nil && !bytes.Equal(got, certificate) {
			t.Errorf("%q gives %q, %v", versions, got, err)
		}
	})
}
