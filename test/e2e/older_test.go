//go:build older

package e2e

import (
	"os"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

func TestAMemberThreeReleasesOlderTakesCopiesAndReportsBack(t *testing.T) {
	t.Parallel()
	programs := os.Getenv("ATOLL_OLDER")
	if programs == "" {
		t.Fatal("set ATOLL_OLDER to the folder that .ci/older prints")
	}
	member := ownMember(t, "old-1", rig.MemberOptions{Controllers: true, Programs: programs})
	workspace := newWorkspace(t)
	workspace.join(member)
	namespace := uniqueName("app")
	workspace.kubectl("create", "namespace", namespace)
	p, old := placed{shell: workspace.in(namespace), namespace: namespace}, onMember(t, member).in(namespace)
	contains(t, old.kubectl("get", "--raw", "/version"), `"minor": "34"`)

	// The hub gives a CSIDriver a default that this member would refuse.
	p.defineKilns()
	p.apply(documents(operatorYAML(namespace), operatorPlacementYAML(namespace), workloadYAML("StatefulSet", "db", ""), jobYAML("once", ""),
		`{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks.example.com}, spec: {}}`,
		`{apiVersion: fleet.atoll.dev/v1alpha1, kind: ClusterPlacement, metadata: {name: drivers}, spec: {clusters: {}, resources: [{kind: CSIDriver}]}}`))
	workspace.atoll("status", "--wait")
	old.startPods(namespace, "deployment", "web")
	old.startPods(namespace, "statefulset", "db")
	old.finishJob("once")
	p.rolledOut("deployment/web")
	p.rolledOut("statefulset/db")
	p.kubectl("wait", "job/once", "--for=condition=Complete", "--timeout", patience.String())

	old.kubectl("scale", "deployment/web", "--replicas=3")
	old.awaitField("deployment/web", ".spec.replicas", "1")

	// What it does not know is reported for that object alone.
	p.patch("csidriver/disks.example.com", `{"spec":{"preventPodSchedulingIfMissing":true}}`, "--type=merge")
	p.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: newer}, spec: {reinvocationPolicy: Never,
  matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], resources: [none], operations: [CREATE]}]},
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/spec'}]"}}]}}`)
	p.patch("clusterplacement/drivers", `{"spec":{"resources":[{"kind":"CSIDriver"},{"kind":"MutatingAdmissionPolicy"}]}}`, "--type=merge")
	workspace.awaitSaid("does not know the field .spec.preventPodSchedulingIfMissing", "does not serve mutatingadmissionpolicies")
	p.kubectl("set", "image", "deployment/web", "app=app:2")
	old.awaitField("deployment/web", ".spec.template.spec.containers[0].image", "app:2")
}
