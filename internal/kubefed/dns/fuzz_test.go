package dns

import (
	"math"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func FuzzAnnotationsGiveOnlyNamesThatTheyHoldAndATTLThatFitsARecord(f *testing.F) {
	f.Add("a.example.com, *.b.example.com\n", "5m")
	f.Add("a..b", "60")
	f.Add("", "99999999999")
	f.Add("a", "1ms")
	f.Fuzz(func(t *testing.T, hosts, text string) {
		const prefix = "external-dns.alpha.kubernetes.io/"
		namings, ttl, err := readAnnotations(&metav1.ObjectMeta{Annotations: map[string]string{prefix + "hostname": hosts, prefix + "ttl": text}})
		if err == nil && (ttl < 0 || ttl > math.MaxInt32 || (ttl == 0) != (text == "")) {
			t.Errorf("%q gives the TTL %d", text, ttl)
		}
		for _, n := range namings {
			if !isName(n.name()) || !strings.Contains(strings.ToLower(hosts), n.name()) {
				t.Errorf("%q gives the name %q", hosts, n.name())
			}
		}
	})
}
