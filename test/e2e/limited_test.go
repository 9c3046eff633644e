package e2e

import (
	"strings"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestALimitedJoinNeedsAndGrantsOnlyRolesInItsNamespaces(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	admin, a, b, foreign := j.member, j.name+"-a", j.name+"-b", j.name+"-c"
	for _, namespace := range []string{a, b, foreign} {
		admin.kubectl("create", "namespace", namespace)
	}
	for _, namespace := range []string{a, b} {
		admin.in(namespace).apply(roleBindingYAML("RoleBinding", "holder", "admin", j.name))
	}
	admin.in(b).awaitRight(j.name, "yes")
	j.member = admin.withKubeconfig(func(_ string, _ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Impersonate = j.name })
	made := func() string {
		return admin.kubectl("get", "serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings", "-A", "-l", "fleet.atoll.dev/account", "-o",
			`jsonpath={range .items[*]}{.metadata.name} {.kind}:{.metadata.namespace}{"\n"}{end}`)
	}
	places := func() string {
		var found []string
		for line := range strings.Lines(made()) {
			if name, place, _ := strings.Cut(strings.TrimSpace(line), " "); strings.Contains(name, j.name) {
				found = append(found, strings.ReplaceAll(place, j.name+"-", ""))
			}
		}
		return strings.Join(found, " ")
	}

	j.tryJoin().fails(t, "name them with --namespaces")
	j.tryJoin("--namespaces", a+","+foreign).fails(t, "create rolebindings in "+foreign)
	j.tryJoin("--namespaces", a+",*").fails(t, "cannot be a namespace's name")
	equal(t, "after the refusals", places(), "")
	contains(t, j.tryJoin("--namespaces", a+","+b).succeeds(t), "as admin in only the namespaces")
	equal(t, "what joining made", places(), "ServiceAccount:a Role:a Role:b RoleBinding:a RoleBinding:a RoleBinding:b RoleBinding:b")

	inA, inB := j.withNamespace(a), j.withNamespace(b)
	inA.deliver(everythingEverywhere(), configMapYAML("note", "in: a"), workloadYAML("Deployment", "web", ""))
	inB.deliver(everythingEverywhere(), configMapYAML("note", "in: b"))
	equal(t, "atoll get -A", withoutAges(j.atoll("get", "cm", "-A", "--field-selector", "metadata.name=note")),
		"CLUSTER NAMESPACE NAME DATA\n"+j.name+" "+a+" note 1\n"+j.name+" "+b+" note 1")
	j.placeAnyway(foreign, "the cluster was joined with only the namespaces")
	inB.eu.patch("configmap/note", `{"data": {"in": "drift"}}`)
	inB.eu.awaitField("configmap/note", ".data.in", "b")
	inA.kubectl("delete", "deployment", "web")
	inA.eu.awaitGone("deployment/web")

	j.child("team")
	j.apply(clusterGrantYAML(`clusters: {}, workspaces: {paths: ["` + j.path + `:team"]}, namespaces: [` + b + `]`))
	j.awaitField("clustergrant/teams", ".status.conditions[0].message",
		"cluster "+j.name+" cannot be granted: it was joined with only some namespaces, so the hub cannot act there as a team")

	j.tryJoin("--namespaces", b).fails(t, "lives in namespace "+a)
	j.tryJoin("--namespaces", a).succeeds(t)
	equal(t, "after joining with fewer", places(), "ServiceAccount:a Role:a RoleBinding:a RoleBinding:a")
	inB.awaitFinding("the cluster was joined with only the namespaces")
	inB.eu.has("configmap/note", ".data.in", "b")

	j.atoll("cluster", "unjoin", j.name)
	equal(t, "after unjoining", places(), "")
	inA.eu.has("configmap/note", ".data.in", "a")
}
