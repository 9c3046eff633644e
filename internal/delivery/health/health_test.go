package health_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/atoll-dev/atoll/internal/delivery/health"
)

func TestACopyIsHealthyOnlyWhenItsMemberSaysSo(t *testing.T) {
	const two = "{metadata: {generation: 3}, spec: {replicas: 2}, status: "
	tests := []struct{ kind, object, lack string }{
		{"ConfigMap", `{}`, ""},
		{"Deployment.apps", two + `{observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2}}`, "no controller has seen this version yet"},
		{"Deployment.apps", two + `{observedGeneration: 3, replicas: 2, updatedReplicas: 1, availableReplicas: 2}}`, "1 of 2 pods are up to date"},
		{"Deployment.apps", two + `{observedGeneration: 3, replicas: 2, updatedReplicas: 2}}`, "0 of 2 pods are available"},
		{"Deployment.apps", two + `{observedGeneration: 3, replicas: 3, updatedReplicas: 2, availableReplicas: 2}}`, "old pods have yet to stop"},
		{"Deployment.apps", two + `{observedGeneration: 3, replicas: 2, updatedReplicas: 2, availableReplicas: 2}}`, ""},
		{"StatefulSet.apps", two + `{observedGeneration: 3, replicas: 2, readyReplicas: 2}}`, "0 of 2 pods are up to date"},
		{"StatefulSet.apps", `{spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {replicas: 2, readyReplicas: 2}}`, ""},
		{"DaemonSet.apps", `{status: {desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 1}}`, "1 of 3 pods are available"},
		{"Job.batch", `{status: {conditions: [{type: SuccessCriteriaMet, status: "True"}]}}`, "the Job has not finished"},
		{"Job.batch", `{status: {conditions: [{type: Failed, status: "True"}]}}`, "the Job has failed"},
		{"Job.batch", `{status: {conditions: [{type: Complete, status: "True"}]}}`, ""},
		{"Pod", `{status: {phase: Running}}`, "the pod is not ready"},
		{"Pod", `{status: {phase: Succeeded}}`, ""},
		{"PersistentVolumeClaim", `{status: {phase: Pending}}`, "the claim is not bound"},
		{"Service", `{spec: {type: ClusterIP}}`, ""},
		{"Service", `{spec: {type: LoadBalancer}}`, "the load balancer has no address"},
		{"Ingress.networking.k8s.io", `{status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`, ""},
		{"Widget.example.com", `{status: {conditions: [{type: Ready, status: "False"}]}}`, "its Ready condition is not true"},
		{"Widget.example.com", `{status: {conditions: [{type: Stalled, status: "True", message: no quota}]}}`, "it has failed: no quota"},
		{"Widget.example.com", `{metadata: {generation: 2}, status: {observedGeneration: 1}}`, "no controller has seen this version yet"},
		{"Widget.example.com", `{metadata: {generation: 2}, status: {observedGeneration: "1"}}`, "no controller has seen this version yet"},
		{"Widget.example.com", `{metadata: {generation: 2}, status: {observedGeneration: "2"}}`, ""},
		{"StatefulSet.apps", `{spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {replicas: 3, readyReplicas: 3}}`, "0 of 3 pods are up to date"},
		{"StatefulSet.apps", `{spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {replicas: 3, readyReplicas: 3, updatedReplicas: 1}}`, ""},
	}
	for _, test := range tests {
		var content map[string]any
		if err := yaml.Unmarshal([]byte(test.object), &content); err != nil {
			t.Fatal(err)
		}
		if got := health.Lack(schema.ParseGroupKind(test.kind), content); got != test.lack {
			t.Errorf("%s %s lacks %q, want %q", test.kind, test.object, got, test.lack)
		}
	}
}
