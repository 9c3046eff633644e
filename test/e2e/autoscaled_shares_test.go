package e2e

import "testing"

func TestAnAutoscalerNeitherKeepsAShareAtZeroNorRunsOneThatIsGone(t *testing.T) {
	t.Parallel()
	f := newFlock(newWorkspace(t), "eu", "us")
	only := func(cluster string) string {
		return placementYAML("all", "clusters: {}, replicas: {mode: Divide, weights: [{clusters: {names: ["+cluster+"]}, max: 4}, {max: 0}]}")
	}
	f.apply(documents(workloadYAML("Deployment", "web", "replicas: 4,"), autoscalerYAML("web"), only("a")))
	f.settlesAt("4 0")
	f.apply(only("b"))
	f.settlesAt("0 4")

	f.kubectl("scale", "deployment/web", "--replicas=3")
	contains(t, f.atoll("status", "--wait"), "b: deployment default/web is autoscaled there")
	f.kubectl("scale", "deployment/web", "--replicas=6")
	f.members[1].patch("deployment/web", `{"status": {"observedGeneration": 99, "replicas": 4, "updatedReplicas": 4, "readyReplicas": 4, "availableReplicas": 4}}`, "--subresource=status")
	f.members[0].patch("deployment/web", `{"status": {"observedGeneration": 99}}`, "--subresource=status")
	f.awaitField("deployment/web", `.status.conditions[?(@.type=="Available")].message`, "2 of 6 replicas have no cluster")
}
