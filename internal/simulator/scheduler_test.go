package simulator

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestAPodGoesToTheEmptiestNodeThatSuitsIt(t *testing.T) {
	asking := func(cpu string) corev1.PodSpec {
		requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
		return corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}
	}
	s := &simulator{Options: Options{CPU: resource.MustParse("2")}}
	nodes := []*corev1.Node{s.node("busy"), s.node("cordoned"), s.node("idle")}
	nodes[1].Spec.Unschedulable = true
	hosts := newHosts(nodes)
	hosts.add("busy", &corev1.Pod{Spec: asking("1")})

	for _, c := range []struct {
		reason     string
		spec       corev1.PodSpec
		node, lack string
	}{
		{reason: "the emptiest comes first", spec: asking("1"), node: "idle"},
		{reason: "a selector binds", spec: corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: "busy"}}, node: "busy"},
		{reason: "a cordon can be tolerated", spec: corev1.PodSpec{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}, node: "cordoned"},
		{reason: "requests must fit", spec: asking("3"), lack: "0/3 simulated nodes are available: insufficient cpu, tainted node.kubernetes.io/unschedulable"},
	} {
		if node, lack := hosts.choose(&corev1.Pod{Spec: c.spec}); node != c.node || lack != c.lack {
			t.Errorf("%s: got %q, %q", c.reason, node, lack)
		}
	}
}
