package e2e

import "testing"

func TestABoundAPIsObjectsAreDeliveredAndWhatRunsAWorkspaceIsNot(t *testing.T) {
	t.Parallel()
	provider, workspace := newWorkspace(t), newWorkspace(t)
	member := workspace.joinChild("member")
	workspace.atoll("api", "bind", provider.export("cowboys", westernCRD("Cowboy", "v1")))
	workspace.export("sheriffs", westernCRD("Sheriff", "v1"))
	workspace.apply(documents(westerner("Cowboy", "billy"), configMapYAML("plain", ""),
		`{apiVersion: v1, kind: Secret, metadata: {name: identity}, stringData: {key: chosen}}`,
		`{apiVersion: apis.kcp.io/v1alpha2, kind: APIExport, metadata: {name: own}, spec: {identity: {secretRef: {namespace: default, name: identity}}}}`))
	placement := clusterPlacementYAML("all", "clusters: {}, namespaces: {names: [default, kube-system, kcp-system]}, resources: [{kind: APIBinding}, {kind: APIExport}]")
	contains(t, workspace.atoll("diff", "-f", writeFile(t, "all.yaml", placement)),
		"member: create configmap default/plain", "member: blocked cowboy default/billy, which cannot be delivered: that cluster does not serve cowboys")

	workspace.apply(placement)
	member.apply(westernCRD("Cowboy", "v1"))
	workspace.atoll("status", "--wait")
	equal(t, "the copies", member.kubectl("get", "cowboys,configmaps,secrets,apibindings,apiexports", "-A", "-l", "fleet.atoll.dev/hub", "-o", "name"),
		"cowboy.wild.west/billy\nconfigmap/plain")
	contains(t, workspace.atoll("why", "secret/identity"), "goes nowhere: it holds the identity of an APIExport")
	member.patch("cowboy/billy", `{"status": {"seen": true}}`, "--type=merge", "--subresource=status")
	workspace.awaitField("cowboy/billy", ".status.seen", "true")

	// A wait covers the deletion of a placement too.
	member.patch("configmap/plain", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	workspace.apply(placementYAML("cowboys", "clusters: {}, resources: [{kind: Cowboy}]"))
	workspace.kubectl("delete", "clusterplacement/all")
	workspace.tryAtoll("status", "--wait", "--timeout=1s").fails(t, "configmap default/plain is no longer wanted")
	workspace.tryAtoll("cluster", "unjoin", "member", "--delete-workloads", "--timeout=1s").fails(t, "still copies", "of a ClusterPlacement")
}
