package e2e

import (
	"strings"
	"testing"
)

func TestWhyTellsWhereAnObjectWentOrWhyItWentNowhere(t *testing.T) {
	t.Parallel()
	p := newPlaced(t)
	p.apply(documents(configMapYAML("settings", ""), configMapYAML("private", "")))
	contains(t, p.atoll("why", "configmap/settings"), "goes nowhere: there is no Placement in namespace "+p.namespace)

	p.deliver(placementYAML("eu", "clusters: {labelSelector: {matchLabels: {region: eu}}}, resources: [{kind: ConfigMap, name: settings}]"))
	contains(t, p.in("").atoll("why", "cm/settings"), "is delivered to 1 cluster", "placement eu selects it",
		"eu-1      Delivered", "us-1      NotSelected", "do not match region=eu")
	contains(t, p.atoll("why", "configmap/private"), "goes nowhere", "placement eu does not select it: its resources are ConfigMap settings")
	contains(t, p.atoll("why", "configmap/kube-root-ca.crt"), "goes nowhere: each cluster publishes its own CA")
	contains(t, p.atoll("why", "clusterrole/view"), "goes nowhere")
	p.tryAtoll("why", "configmap/setings").fails(t, `did you mean "settings"?`)
	p.tryAtoll("why", "confgmap/settings").fails(t, `did you mean "ConfigMap"?`)
	p.tryAtoll("why", "settings").fails(t, "KIND/NAME")
}

func TestLiveViewsShowOnlyWhatTheUserMayRead(t *testing.T) {
	t.Parallel()
	open := newPlacedOnOne(t)
	closed := open.withNamespace(uniqueName("closed"))
	open.deliver(everythingEverywhere(), configMapYAML("x", ""), `{apiVersion: v1, kind: Secret, metadata: {name: password}}`)
	closed.deliver(everythingEverywhere(), configMapYAML("hidden", ""))
	open.kubectl("create", "rolebinding", "reader", "--clusterrole=view", "--user="+developer)

	reader := open.as(developer)
	if status := reader.atoll("status", "--wait"); !strings.Contains(status, open.namespace) || strings.Contains(status, closed.namespace) {
		t.Errorf("want only namespace %s in:\n%s", open.namespace, status)
	}
	contains(t, reader.atoll("why", "configmap/x"), "is delivered to 1 cluster")
	reader.tryAtoll("status", "-n", closed.namespace).fails(t, "forbidden")
	reader.tryAtoll("why", "configmap/hidden", "-n", closed.namespace).fails(t, "forbidden")
	reader.tryAtoll("why", "secret/password", "-n", open.namespace).fails(t, "forbidden")
}
