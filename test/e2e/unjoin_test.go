package e2e

import (
	"fmt"
	"testing"
)

// deliverSamples delivers a ConfigMap under each deletionPolicy, and a claim, to a namespace named like the cluster.
func (j joining) deliverSamples() {
	j.t.Helper()
	j.kubectl("create", "namespace", j.name)
	j.apply(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: deleted}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: orphaned}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: fleet.atoll.dev/v1alpha1
kind: Placement
metadata: {name: deleting}
spec: {clusters: {}, resources: [{kind: ConfigMap, name: deleted}, {kind: PersistentVolumeClaim}]}
---
apiVersion: fleet.atoll.dev/v1alpha1
kind: Placement
metadata: {name: orphaning}
spec: {clusters: {}, resources: [{kind: ConfigMap, name: orphaned}], deletionPolicy: Orphan}
`, "-n", j.name)
	j.atoll("status", "--wait", "-n", j.name)
}

// samples lists the delivered samples that the member has, by a field of their metadata.
func (j joining) samples(field string) string {
	j.t.Helper()
	return j.member.kubectl("get", "configmaps,persistentvolumeclaims", "-n", j.name, "--field-selector=metadata.name!=kube-root-ca.crt",
		"-o", fmt.Sprintf("jsonpath={.items[*].metadata.%s}", field))
}

func TestCopiesOutliveJoiningAgainAndUnjoining(t *testing.T) {
	t.Parallel()
	j := newJoining(t, usMember(t))
	j.tryJoin().succeeds(t)
	j.deliverSamples()
	before := j.samples("uid")

	j.tryJoin().succeeds(t)
	j.atoll("status", "--wait", "-n", j.name)
	j.atoll("cluster", "unjoin", j.name)
	equal(t, "the copies after unjoining", j.samples("uid"), before)

	j.tryJoin().succeeds(t)
	j.atoll("status", "--wait", "-n", j.name)
	equal(t, "the copies after joining anew", j.samples("uid"), before)
}

func TestUnjoinDeletesWorkloadsWhenAskedAsTheirPoliciesSayEvenWithANarrowRole(t *testing.T) {
	t.Parallel()
	j := newJoining(t, usMember(t))
	role := uniqueName("narrow")
	j.member.kubectl("create", "clusterrole", role, "--verb=get,list,watch,create,patch,delete", "--resource=namespaces,configmaps,persistentvolumeclaims")
	j.tryJoin("--cluster-role", role).succeeds(t)
	j.deliverSamples()

	j.atoll("cluster", "unjoin", j.name, "--delete-workloads")

	equal(t, "what is left of the copies", j.samples("name"), "orphaned data")
	equal(t, "what is left of the account", len(j.onMember()), 0)
}

func TestAnUnjoinThatCannotDeleteTheWorkloadsLeavesTheClusterInService(t *testing.T) {
	t.Parallel()
	j := newJoining(t, usMember(t))
	j.tryJoin().succeeds(t)
	j.deliverSamples()
	hold := func(finalizers string) {
		j.member.kubectl("patch", "configmap", "deleted", "-n", j.name, "--type=merge", "-p", `{"metadata": {"finalizers": `+finalizers+`}}`)
	}
	hold(`["example.com/hold"]`)

	j.tryAtoll("cluster", "unjoin", j.name, "--delete-workloads", "--timeout", "2s").fails(t, "still copies in namespace "+j.name, "still joined")

	hold("null")
	j.atoll("status", "--wait", "-n", j.name)
	j.member.await("configmap/deleted", "get", "configmap", "deleted", "-n", j.name, "-o", "name")
}
