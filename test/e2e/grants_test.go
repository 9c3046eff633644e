package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/test/rig"
)

// lender is a workspace that has joined eu-1 through a gateway, to grant it to its children.
type lender struct {
	*shell
	gateway *gateway
	eu      *shell
}

func newLender(t *testing.T) lender {
	t.Helper()
	return lenderIn(newWorkspace(t))
}

func lenderIn(workspace *shell) lender {
	workspace.t.Helper()
	member := euMember(workspace.t)
	return lender{shell: workspace, gateway: workspace.joinThrough(member), eu: onMember(workspace.t, member)}
}

func clusterGrantYAML(spec string) string {
	return fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: ClusterGrant, metadata: {name: teams}, spec: {%s}}`, spec)
}

// lend writes the grant "teams", which gives each child the namespaces that begin with its name, and some others.
func (l lender) lend(rest string, namespaces ...string) {
	l.t.Helper()
	l.apply(clusterGrantYAML(fmt.Sprintf(`clusters: {}, workspaces: {paths: ["%s:*"]}, namespaces: ["%s"], %s`,
		l.path, strings.Join(append(namespaces, "${workspace}-*"), `", "`), rest)))
}

// team makes a child, and in it a namespace that the grant covers.
func (l lender) team() placed {
	l.t.Helper()
	name := uniqueName("t")
	return l.child(name).withNamespace(name + "-app")
}

// awaitFinding waits until "atoll status" says all of some phrases.
func (s *shell) awaitFinding(phrases ...string) {
	s.t.Helper()
	eventually(s.t, func() error {
		r := s.tryAtoll("status", "-o", "json")
		for _, phrase := range phrases {
			if !strings.Contains(r.stdout, phrase) {
				return fmt.Errorf("want %q from %s", phrase, r)
			}
		}
		return nil
	})
}

// placeAnyway places a ConfigMap in a namespace, adopting what is there, and waits to be told why it cannot.
func (s *shell) placeAnyway(namespace string, why ...string) {
	s.t.Helper()
	in := s.in(namespace)
	in.apply(documents(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, namespace),
		placementYAML("all", "clusters: {}, conflictPolicy: Adopt"), configMapYAML("note", "by: intruder")))
	in.awaitFinding(why...)
}

// awaitRight waits until a member's answer to whether a user may read Secrets in the shell's namespace is want.
func (s *shell) awaitRight(user, want string) {
	s.t.Helper()
	eventually(s.t, func() error {
		if r := s.tryKubectl("auth", "can-i", "get", "secrets", "--as", user); strings.TrimSpace(r.stdout) != want {
			return fmt.Errorf("want %q from %s", want, r)
		}
		return nil
	})
}

func roleBindingYAML(kind, name, role, user string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %s}, subjects: [{kind: User, name: %q}]}`, kind, name, role, user)
}

func TestATeamDeploysToAGrantedClusterWithinLimitsThatItCannotChange(t *testing.T) {
	t.Parallel()
	owner := newLender(t)
	owner.join(usMember(t))
	owner.kubectl("label", "cluster", "eu-1", "tier=shared")
	team, other := owner.team(), owner.child("other")
	owner.kubectl("label", "workspace", strings.TrimPrefix(team.path, owner.path+":"), "paying=yes")
	owner.tryApply(clusterGrantYAML(`clusters: {}, workspaces: {paths: [root]}, namespaces: [kube-system, "${team}"]`)).
		fails(t, "must be a workspace below this one", "is the system's", "the only variable is")
	granted := owner.tryApply(clusterGrantYAML(`clusters: {labelSelector: {matchLabels: {tier: shared}}},
  workspaces: {labelSelector: {matchLabels: {paying: "yes"}}}, namespaces: ["${workspace}-*"], quota: {secrets: 1}`))
	granted.succeeds(t)
	contains(t, granted.stderr, "can label it to match")
	owner.await("Granted 1 1", "get", "clustergrant", "teams", "-o", readyReason+" {.status.clusters} {.status.workspaces}")

	other.lacks("cluster/eu-1")
	team.await(`eu-1 shared {"grantedBy":"`+owner.path+`"}`, "get", "clusters", "-o", "jsonpath={.items[*].metadata.name} {.items[*].metadata.labels.tier} {.items[*].spec}")
	team.tryKubectl("label", "cluster", "eu-1", "a=b").fails(t, "read-only")
	team.tryKubectl("delete", "cluster", "eu-1").fails(t, "read-only")
	team.tryApply(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: Cluster, metadata: {name: us-1}, spec: {grantedBy: "`+owner.path+`"}}`).fails(t, "only the hub sets")

	const level = `.metadata.labels.pod-security\.kubernetes\.io/enforce`
	team.kubectl("label", "namespace", team.namespace, "pod-security.kubernetes.io/enforce=privileged")
	team.deliver(everythingEverywhere(), configMapYAML("note", "by: team"), workloadYAML("Deployment", "web", ""))
	team.eu.has("configmap/note", ".data.by", "team")
	team.eu.has("namespace/"+team.namespace, level, "baseline")
	owner.has("ledger/eu-1", ".spec.loans[*]['path', 'namespaces']", fmt.Sprintf(`%s ["%s"]`, team.path, team.namespace))

	team.kubectl("create", "clusterrolebinding", "dev", "--clusterrole=cluster-admin", "--user="+developer)
	proxied := team.as(developer).in(team.namespace).onProxy("eu-1")
	user, caller := proxied.whoAmI()
	equal(t, "who the member sees", strings.HasPrefix(user, "atoll:"), true)
	equal(t, "the caller that it is told of", caller, developer)
	owner.eu.in("kube-system").awaitRight(user, "no")
	proxied.tryKubectl("get", "secrets", "-n", "kube-system").fails(t, "does not have the namespace kube-system")
	proxied.tryKubectl("get", "secrets", "-A").fails(t, user, "cannot list")
	proxied.tryKubectl("get", "secrets", "-A", "--as=admin", "--as-group=system:masters").fails(t, "Forbidden")
	proxied.tryKubectl("label", "namespace", team.namespace, "--overwrite", "pod-security.kubernetes.io/enforce=privileged").fails(t, user, "cannot patch")
	proxied.tryKubectl("delete", "quota", "atoll-grant").fails(t, user, "cannot delete")
	equal(t, "atoll get -A", withoutAges(team.atoll("get", "cm", "-A", "--field-selector", "metadata.name=note")),
		"CLUSTER NAMESPACE NAME DATA\neu-1 "+team.namespace+" note 1")

	team.apply(documents(`{apiVersion: v1, kind: Secret, metadata: {name: a}}`, `{apiVersion: v1, kind: Secret, metadata: {name: b}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: root}, spec: {hostPID: true, containers: [{name: app, image: app}]}}`))
	team.awaitFinding("violates PodSecurity", "403 Forbidden")
	team.eu.awaitField("quota/atoll-grant", ".status.used.secrets", "1")
	team.kubectl("delete", "secret/a", "secret/b", "pod/root")

	team.eu.kubectl("label", "namespace", team.namespace, "--overwrite", "pod-security.kubernetes.io/enforce=privileged")
	team.eu.kubectl("delete", "quota/atoll-grant", "rolebinding/atoll-grant:admin", "--wait=false")
	team.eu.awaitField("namespace/"+team.namespace, level, "baseline")
	team.eu.awaitField("quota/atoll-grant", ".status.hard.secrets", "1")
	team.eu.awaitRight(user, "yes")

	owner.atoll("cluster", "pause", "eu-1")
	team.apply(configMapYAML("note", "by: later"))
	team.awaitFinding("the cluster's owner has paused it")
	team.eu.has("configmap/note", ".data.by", "team")
	owner.atoll("cluster", "resume", "eu-1")
	team.delivered()

	owner.gateway.fail()
	team.await(fleetv1.ReasonUnreachable, "get", "cluster", "eu-1", "-o", readyReason)
	down := team.tryAtoll("get", "cm")
	down.fails(t, "its owner, workspace "+owner.path)
	if told := down.stderr + team.kubectl("get", "clusters,placements", "-o", "yaml"); strings.Contains(told, "127.0.0.1") {
		t.Errorf("the team is told the endpoint:\n%s", told)
	}
}

func TestATeamCannotReachANamespaceThatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	owner, name, legacy := newLender(t), uniqueName("cert"), uniqueName("legacy")
	owner.lend("maxNamespaces: 2", legacy)
	for _, namespace := range []string{name + "-manager", legacy} {
		owner.eu.kubectl("create", "namespace", namespace)
	}
	owner.eu.in(name + "-manager").apply(configMapYAML("note", "by: admin"))
	// Both teams' patterns match the victim's namespace.
	victim, intruder := owner.child(name+"-b").withNamespace(name+"-b-app"), owner.child(name).withNamespace(name+"-app")
	victim.deliver(everythingEverywhere(), configMapYAML("note", "by: victim"))
	intruder.deliver(everythingEverywhere(), configMapYAML("note", "by: intruder"))
	inLegacy := victim.withNamespace(legacy)
	inLegacy.deliver(everythingEverywhere(), configMapYAML("note", "by: victim"))
	proxied := intruder.onProxy("eu-1")
	user, _ := proxied.whoAmI()

	intruder.placeAnyway(victim.namespace, "belongs to another workspace there, which claimed it first")
	intruder.placeAnyway(legacy, "belongs to another workspace there, which claimed it first")
	intruder.placeAnyway(name+"-manager", "was not made for this workspace, so a grant must name it in full")
	intruder.placeAnyway("kube-public", "is not granted to this workspace")
	victim.placeAnyway(name+"-b-third", "would be one too many")

	intruder.apply(placementYAML("all", `clusters: {}, overrides: [{patch: {metadata: {namespace: `+victim.namespace+`}}}]`))
	intruder.awaitFinding("/metadata/namespace")
	intruder.apply(documents(everythingEverywhere(), roleBindingYAML("RoleBinding", "more", "cluster-admin", user), roleBindingYAML("ClusterRoleBinding", name, "cluster-admin", user),
		clusterPlacementYAML("wide", "clusters: {}, resources: [{kind: ClusterRoleBinding, name: "+name+"}]")))
	intruder.awaitFinding("is attempting to grant RBAC permissions not currently held")
	intruder.in("").awaitFinding("the cluster's grant names no clusterRole")

	// A stamp of the owner's that is ahead of the hub would pause the cluster for all.
	own := owner.withNamespace(uniqueName("own"))
	own.deliver(everythingEverywhere(), configMapYAML("note", "by: owner"))
	for i, target := range []placed{victim, own} {
		marks := strings.Fields(target.eu.get("configmap/note", `.metadata.annotations.fleet\.atoll\.dev/stamp} {.metadata.annotations.fleet\.atoll\.dev/revision`))
		ids, forged := strings.Split(marks[0], "/"), fmt.Sprint("forged-", i)
		proxied.apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {fleet.atoll.dev/hub: %q, fleet.atoll.dev/workspace: %q},
  annotations: {fleet.atoll.dev/stamp: "%[2]s/%[3]s/ConfigMap/%s/%[1]s", fleet.atoll.dev/revision: "%[5]s.9"}}}`,
			forged, ids[0], ids[1], intruder.namespace, strings.Repeat("z", strings.Index(marks[1], "."))))
	}
	// One watch brings the forgeries and then this drift.
	own.eu.patch("configmap/note", `{"data": {"by": "drift"}}`)
	own.eu.awaitField("configmap/note", ".data.by", "owner")
	victim.deliver(configMapYAML("note", "by: victim, again: x"))
	if status := victim.in("").tryAtoll("status", "-o", "json").stdout; !strings.Contains(status, victim.namespace) || strings.Contains(status, "forged") {
		t.Errorf("want the victim's status without the forgery:\n%s", status)
	}
	owner.has("cluster/eu-1", ".spec.paused", "")
	victim.eu.awaitRight(user, "no")

	owner.atoll("workspace", "delete", name+"-b", "--yes")
	victim.eu.awaitGone("rolebindings")
	successor := owner.child(name + "-b")
	successor.placeAnyway(victim.namespace, "may still hold its data")
	successor.placeAnyway(legacy, "belongs to another workspace there")
	for namespace, by := range map[string]string{victim.namespace: "victim", legacy: "victim", name + "-manager": "admin"} {
		owner.eu.in(namespace).has("configmap/note", ".data.by", by)
	}

	owner.eu.kubectl("delete", "namespace", victim.namespace, "--wait=false")
	victim.eu.awaitField("configmap/note", ".data.by", "intruder")
}

func TestRevokingAGrantEndsAccessAtOnceAndItsPolicySaysWhetherCopiesGo(t *testing.T) {
	t.Parallel()
	owner := newLender(t)
	owner.lend("")
	team := owner.team()
	team.deliver(everythingEverywhere(), configMapYAML("note", "by: team"),
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	proxied := team.onProxy("eu-1")
	user, _ := proxied.whoAmI()
	proxied.apply(documents(roleBindingYAML("RoleBinding", "spare-key", "admin", user), configMapYAML("by-hand", "")))
	watch := proxied.startKubectl("get", "configmaps", "--watch")
	watch.says("note")

	// The member takes no write, so this is the hub's doing alone.
	owner.gateway.stall()
	owner.kubectl("delete", "clustergrant", "teams")
	watch.ends()
	team.awaitGone("cluster/eu-1")
	proxied.tryKubectl("get", "configmaps").fails(t, "has no cluster eu-1")
	owner.gateway.recover()
	team.eu.awaitRight(user, "no")
	owner.awaitGone("ledger/eu-1")
	team.apply(configMapYAML("note", "by: revoked"))
	team.eu.has("configmap/note", ".data.by", "team")

	owner.lend("deletionPolicy: Delete")
	team.eu.awaitField("configmap/note", ".data.by", "revoked")

	// A member that is down catches up.
	owner.gateway.fail()
	owner.kubectl("delete", "clustergrant", "teams")
	team.awaitGone("cluster/eu-1")
	owner.has("ledger/eu-1", ".spec.loans[*].deletionPolicy", "Delete")
	owner.gateway.recover()
	owner.awaitGone("ledger/eu-1")
	equal(t, "what is left", team.eu.kubectl("get", "--ignore-not-found", "-o", "name", "configmap/note", "configmap/by-hand", "pvc/data", "rolebinding/atoll-grant:admin"),
		"configmap/by-hand\npersistentvolumeclaim/data")

	owner.lend("deletionPolicy: Delete")
	team.eu.awaitField("configmap/note", ".data.by", "revoked")
	team.tryAtoll("cluster", "unjoin", "eu-1").fails(t, "granted by workspace "+owner.path)
	owner.atoll("cluster", "unjoin", "eu-1", "--delete-workloads")
	team.eu.lacks("configmap/note")
	team.eu.awaitRight(user, "no")
}

func TestAGrantOffersDefinitionsAndARoleForClusterScopedObjects(t *testing.T) {
	t.Parallel()
	owner, name := newLender(t), uniqueName("offer")
	group := name + ".example.com"
	inGroup := strings.NewReplacer("example.com", group).Replace
	owner.eu.apply(documents(inGroup(widgetsYAML("type: integer")), fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
  rules: [{apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, create, patch, delete]}]}`, name)))
	t.Cleanup(func() {
		_ = run(theRig.Kubectl(context.WithoutCancel(t.Context()), owner.eu.kubeconfig, "delete", "crd", "widgets."+group))
	})
	terms := fmt.Sprintf("definitions: [widgets.%s], clusterRole: %s, deletionPolicy: Delete", group, name)
	owner.lend(terms + ", namespaceRole: admn")
	team := owner.team()
	owner.awaitField("clustergrant/teams", ".status.conditions[0].message",
		"cluster eu-1 has no ClusterRole admn; this workspace has no definition widgets."+group+` to offer; "atoll cluster import-crds" brings a member's`)

	owner.lend(terms)
	owner.apply(inGroup(widgetsYAML("type: integer")))
	team.awaitField("crd/widgets."+group, `.status.conditions[?(@.type=="Established")].status`, "True")
	team.tryKubectl("delete", "crd", "widgets."+group).fails(t, "read-only")
	team.in("").apply(documents(fmt.Sprintf(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: 1}`, name),
		clusterPlacementYAML("wide", "clusters: {}, resources: [{kind: PriorityClass, name: "+name+"}]")))
	team.deliver(everythingEverywhere(), inGroup(widgetYAML("w", "3")))
	team.eu.has("widgets."+group+"/w", ".spec.size", "3")
	team.eu.awaitField("priorityclass/"+name, ".value", "1")

	owner.kubectl("delete", "clustergrant", "teams")
	owner.awaitGone("ledger/eu-1")
	team.eu.lacks("priorityclass/" + name)
	team.eu.lacks("widgets." + group + "/w")
	team.has("widgets."+group+"/w", ".spec.size", "3")
	team.awaitField("crd/widgets."+group, `.metadata.annotations.fleet\.atoll\.dev/offered-by`, "")
}

func TestTeamsShareTheWatchesOfAMemberAndARestartTakesNothingFromThem(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	owner := lenderIn(inWorkspace(t, hub, "root", ""))
	owner.lend("deletionPolicy: Delete, quota: {cpu: 1500m}")
	var teams []placed
	const oneForEachKind = "clusterrolebindings clusterroles configmaps events namespaces resourcequotas rolebindings roles services"
	for i := range 4 {
		teams = append(teams, owner.team())
		teams[i].deliver(everythingEverywhere(), configMapYAML("note", "by: team"), serviceYAML("web", "ports: [{port: 80}]"))
		eventually(t, func() error {
			if open := owner.gateway.openWatches(); open != oneForEachKind {
				return fmt.Errorf("with %d teams the watches are on %s; want %s", i+1, open, oneForEachKind)
			}
			return nil
		})
	}

	hub.Kill()
	owner.gateway.takeWrites()
	must(t, hub.Start(t.Context()))
	for _, team := range teams {
		team.delivered()
	}
	teams[0].deliver(configMapYAML("note", "by: later"))
	equal(t, "the writes since the restart", strings.Join(owner.gateway.takeWrites(), "\n"), "PATCH /api/v1/namespaces/"+teams[0].namespace+"/configmaps/note")
}
