package health_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/health"
)

func TestARuleHoldsOnlyWhereItIsSeenToBeTrue(t *testing.T) {
	const up = "self.status.phase == 'Up'"
	endless := "true"
	for range 7 {
		endless = "[1,2,3,4,5,6,7,8,9,10].all(x, " + endless + ")"
	}
	for _, test := range []struct{ healthy, message, object, lack string }{
		{up, "", `{status: {phase: Up}}`, ""},
		{up, "", `{status: {phase: Down}}`, "the health rule r does not hold"},
		{up, "'it is ' + self.status.phase", `{status: {phase: Down}}`, "it is Down"},
		{up, "'it is ' + self.status.phase", `{}`, "the health rule r does not hold: no such key: status"},
		{up, "", `{metadata: {generation: 2}, status: {observedGeneration: 1, phase: Up}}`, "no controller has seen this version yet"},
		{"self.status.phase", "", `{status: {phase: Up}}`, "the health rule r does not hold: it gives a string, not a bool"},
		{endless, "", `{}`, "the health rule r does not hold: operation cancelled: actual cost limit exceeded"},
	} {
		var content map[string]any
		if err := yaml.Unmarshal([]byte(test.object), &content); err != nil {
			t.Fatal(err)
		}
		rule := &fleetv1.HealthRule{ObjectMeta: metav1.ObjectMeta{Name: "r"}, Spec: fleetv1.HealthRuleSpec{Healthy: test.healthy, Message: test.message}}
		if got := health.NewRules().Lack(rule, content); got != test.lack {
			t.Errorf("by %s, %s lacks %q, want %q", test.healthy, test.object, got, test.lack)
		}
	}
}

func TestARuleOfTheWrongTypeIsInvalid(t *testing.T) {
	mistakes := health.NewRules().Validate(fleetv1.HealthRuleSpec{Healthy: "1 + 1", Message: "true"}).ToAggregate()
	if mistakes == nil || !strings.Contains(mistakes.Error(), "must give a bool, not a int") || !strings.Contains(mistakes.Error(), "spec.message") {
		t.Errorf("mistakes = %v", mistakes)
	}
}
