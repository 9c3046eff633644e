package doctor

import (
	"crypto/x509"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

func TestEachFaultIsNamedAndOnlyAnAnswerPasses(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	ready := metav1.Condition{Type: fleetv1.ClusterReady, Status: metav1.ConditionTrue}
	cluster := func(generation int64, answer error, conditions ...metav1.Condition) Check {
		c := fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "eu-1", Generation: generation}, Status: fleetv1.ClusterStatus{Conditions: conditions}}
		return judgeCluster(c, func() (version.Info, error) { return version.Info{GitVersion: "v1.37.2"}, answer })
	}
	forbidden := apierrors.NewForbidden(fleetv1.ClusterResource.GroupResource(), "", errors.New("no"))
	for _, c := range []struct {
		got    Check
		result Result
		says   string
	}{
		{judgeHealth("https://hub", 500, "[+]ping ok\n[-]etcd failed: reason withheld\n"), Trouble, "its check of etcd fails"},
		{judgeClock(now.Add(5*time.Minute).Format(http.TimeFormat), now), Warning, "by 5m0s"},
		{judgeClock("", now), Unknown, "no date"},
		{judgeCertificate("hub", &x509.Certificate{NotAfter: now.AddDate(0, 0, 3)}, now, "renew"), Warning, "ends on 2026-03-04"},
		{cluster(0, nil, ready), OK, "v1.37.2"},
		{cluster(1, nil, ready), Warning, "yet to try"},
		{cluster(0, errors.New("connection refused"), ready), Trouble, "connection refused"},
		{cluster(0, forbidden, ready), OK, "last probe"},
		{cluster(0, nil, ready, metav1.Condition{Type: fleetv1.ClusterTokenExpiring, Message: "cluster eu-1: not renewed"}), Warning, "not renewed"},
		{cluster(0, nil, metav1.Condition{Type: fleetv1.ClusterReady, Reason: fleetv1.ReasonTokenRejected}), Trouble, "atoll cluster join"},
		{judgeConditions("cloudaccount a", []metav1.Condition{ready, {Type: "Degraded", Status: metav1.ConditionFalse}}), OK, "good"},
		{judgeConditions("cloudaccount a", []metav1.Condition{ready, {Type: "Degraded", Status: metav1.ConditionTrue, Message: "2 of 7"}}), Trouble, "2 of 7"},
		{judgeConditions("apibinding a", nil), Warning, "no status"},
		{unanswered("clusters", forbidden), Unknown, "no right"},
	} {
		if c.got.Result != c.result || !strings.Contains(c.got.Finding+c.got.Advice, c.says) {
			t.Errorf("got %+v, want %s that says %q", c.got, c.result, c.says)
		}
	}
}
