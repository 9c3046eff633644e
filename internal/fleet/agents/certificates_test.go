package agents

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

func TestATokenIsGoodForOneKeyUntilItExpires(t *testing.T) {
	now := time.Now()
	cluster := func(token string, left time.Duration, spent *fleetv1.SpentToken) *fleetv1.Cluster {
		return &fleetv1.Cluster{
			Spec:   fleetv1.ClusterSpec{Agent: &fleetv1.ClusterAgent{TokenHash: token, TokenExpires: metav1.NewTime(now.Add(left))}},
			Status: fleetv1.ClusterStatus{SpentToken: spent},
		}
	}
	use := fleetv1.SpentToken{TokenHash: "t", KeyHash: "k"}
	for _, c := range []struct {
		reason  string
		cluster *fleetv1.Cluster
		want    string
	}{
		{"it is unused", cluster("t", time.Hour, nil), "<nil>"},
		{"the answer to this key was lost", cluster("t", time.Hour, &use), "<nil>"},
		{"an earlier join's token was used", cluster("t", time.Hour, &fleetv1.SpentToken{TokenHash: "old", KeyHash: "x"}), "<nil>"},
		{"another key has used it", cluster("t", time.Hour, &fleetv1.SpentToken{TokenHash: "t", KeyHash: "x"}), "used already"},
		{"it is late", cluster("t", -time.Second, nil), "expired"},
		{"it is another's, which must not tell that one has expired", cluster("other", -time.Second, nil), "not for this cluster"},
		{"there is no such cluster, which must look the same", nil, "not for this cluster"},
	} {
		if got := fmt.Sprint(checkToken(c.cluster, use, now)); !strings.Contains(got, c.want) {
			t.Errorf("when %s: got %s, want %s", c.reason, got, c.want)
		}
	}
}
