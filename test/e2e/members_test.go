package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/test/rig"
)

// onProxy returns a shell, for the same user, whose kubectl reaches a member through the hub.
func (s *shell) onProxy(cluster string) *shell {
	s.t.Helper()
	proxied := &shell{t: s.t, kubeconfig: filepath.Join(s.t.TempDir(), "kubeconfig")}
	must(s.t, os.WriteFile(proxied.kubeconfig, []byte(s.atoll("cluster", "kubeconfig", cluster, "--print")), 0o600))
	return proxied
}

// whoAmI returns the user that a shell's server sees, and the caller that it is told of.
func (s *shell) whoAmI() (name, caller string) {
	s.t.Helper()
	var review authenticationv1.SelfSubjectReview
	must(s.t, json.Unmarshal([]byte(s.kubectl("auth", "whoami", "-o", "json")), &review))
	return review.Status.UserInfo.Username, strings.Join(review.Status.UserInfo.Extra[fleetv1.CallerExtra], ",")
}

// checkStreams uses each kind of stream on a running pod of the stand-in kubelet, in the shell's namespace.
func (s *shell) checkStreams(k *kubelet, namespace, pod string) {
	t := s.t
	t.Helper()
	word := uniqueName("word")
	watch := s.startKubectl("get", "pods", "--watch", "--show-labels")
	logs := s.startKubectl("logs", "--follow", pod)
	watch.says(pod)
	logs.says(pod + " started")
	k.label(namespace, pod, word)
	k.log(pod, word)
	watch.says(word)
	logs.says(word)

	for _, websockets := range []string{"true", "false"} {
		exec := theRig.Kubectl(t.Context(), s.kubeconfig, "exec", "-i", pod, "--", "cat", "-n")
		exec.Env, exec.Stdin = append(exec.Env, "KUBECTL_REMOTE_COMMAND_WEBSOCKETS="+websockets), strings.NewReader(word)
		equal(t, "exec with websockets="+websockets, run(exec).succeeds(t), pod+" runs cat -n\n"+word)
	}

	said := s.startKubectl("port-forward", "--address=127.0.0.1", pod, ":80").says(" -> 80")
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(said))
	must(t, err)
	defer conn.Close()
	// More than any window on the way holds.
	sent := strings.Repeat(word, 200_000)
	go func() { _, _ = io.WriteString(conn, sent) }()
	echoed := make([]byte, len(sent))
	_, err = io.ReadFull(conn, echoed)
	must(t, err)
	equal(t, "the forwarded port echoes what it was sent", string(echoed) == sent, true)
}

func TestKubectlReachesAMemberThroughTheHubWithTheCallersRightsInTheWorkspace(t *testing.T) {
	t.Parallel()
	workspace, namespace := newWorkspace(t), uniqueName("app")
	workspace.join(euMember(t))
	workspace.join(usMember(t))
	p := workspace.withNamespace(namespace)
	p.deliver(everythingEverywhere(), configMapYAML("both", "a: b"))
	p.eu.apply(configMapYAML("only-eu", ""))
	p.kubectl("create", "rolebinding", "team", "--clusterrole=view", "--user="+developer)
	viewer := workspace.as(developer).in(namespace)

	context := workspace.path + "/eu-1"
	contains(t, viewer.atoll("cluster", "kubeconfig", "eu-1"), context)
	equal(t, "get through the context", viewer.kubectl("--context", context, "get", "configmap", "only-eu", "-o", "name"), "configmap/only-eu")
	viewer.lacks("configmap/only-eu")
	eu := viewer.onProxy("eu-1")
	name, caller := eu.whoAmI()
	contains(t, name, "system:serviceaccount:kube-system:atoll-eu-1-")
	equal(t, "the caller that the member is told of", caller, developer)

	eu.tryKubectl("get", "secrets").fails(t, `User "developer" cannot list resource "secrets"`)
	eu.tryKubectl("get", "pods", "-n", "kube-system").fails(t, `User "developer" cannot list`)
	eu.tryKubectl("delete", "configmap", "only-eu").fails(t, `User "developer" cannot delete`)
	eu.tryKubectl("get", "secrets", "--as=admin", "--as-group=system:masters").fails(t, "impersonate")
	workspace.as(outsider).tryKubectl("get", "--raw", fleetv1.ProxyPath("eu-1")+"/version").fails(t, "access denied")
	viewer.tryAtoll("cluster", "kubeconfig", "mars").fails(t, "has no cluster mars")

	p.kubectl("create", "rolebinding", "owner", "--clusterrole=admin", "--user="+developer)
	eu.apply(configMapYAML("by-hand", ""))
	equal(t, "a write through the proxy", p.eu.kubectl("get", "configmap", "by-hand", "-o", "name"), "configmap/by-hand")
	eu.tryKubectl("create", "rolebinding", "more", "--clusterrole=cluster-admin", "--user=x").fails(t, `User "developer" cannot bind`)

	equal(t, "atoll get", withoutAges(viewer.atoll("get", "cm", "both", "only-eu")), "CLUSTER NAME DATA\neu-1 both 1\neu-1 only-eu 0\nus-1 both 1")
	equal(t, "atoll get -o", viewer.atoll("get", "configmap/both", "-o", `jsonpath={.items[*].metadata.annotations.fleet\.atoll\.dev/cluster}`), "eu-1 us-1")
	viewer.tryAtoll("get", "cm/absent").fails(t, "no cluster that answered has cm/absent")
	viewer.tryAtoll("get", "gadgets").fails(t, `resource type "gadgets"`)

	workspace.storeToken("down", "unused")
	workspace.apply(strings.Replace(byHand("down", p.eu), euMember(t).URL, nowhere, 1))
	workspace.await(fleetv1.ReasonUnreachable, "get", "cluster", "down", "-o", readyReason)
	partly := viewer.tryAtoll("get", "cm/both")
	partly.fails(t, "cluster down: cannot reach", "1 of 3 clusters")
	equal(t, "the others", withoutAges(partly.stdout), "CLUSTER NAME DATA\neu-1 both 1\nus-1 both 1")
	viewer.tryKubectl("get", "--raw", fleetv1.ProxyPath("down")+"/api/v1/namespaces/"+namespace+"/configmaps/both").fails(t, "ServiceUnavailable")
}

// withoutAges returns a table without its last column, and with one space between the others.
func withoutAges(table string) string {
	var rows []string
	for row := range strings.Lines(table) {
		cells := strings.Fields(row)
		rows = append(rows, strings.Join(cells[:len(cells)-1], " "))
	}
	return strings.Join(rows, "\n")
}

// TestOnAMemberWithAKubelet shares one such member, which runs only the controllers that roles and pods need.
func TestOnAMemberWithAKubelet(t *testing.T) {
	t.Parallel()
	member := ownMember(t, "noded", rig.MemberOptions{Controllers: true, ControllerFlags: []string{"--controllers=clusterrole-aggregation,serviceaccount"}})
	node := startKubelet(onMember(t, member))
	for name, test := range map[string]func(*testing.T, *rig.Member, *kubelet){
		"a hub that may not dial it serves it through its agent":   servedThroughItsAgent,
		"a team that is lent it looks into its own namespaces":     lookedIntoByATeam,
		"its agent and its proxy work through a following replica": reachedThroughAFollower,
		"a limited join looks into its namespaces alone":           lookedIntoAfterALimitedJoin,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, member, node.during(t))
		})
	}
}

func lookedIntoByATeam(t *testing.T, member *rig.Member, node *kubelet) {
	j := newJoining(t, member)
	j.joinWithAgent(member)
	team := j.child("blue")
	j.apply(fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: ClusterGrant, metadata: {name: teams},
  spec: {clusters: {}, workspaces: {paths: [%q]}, namespaces: ["${workspace}-*"]}}`, team.path))
	team.awaitField("cluster/"+j.name, ".spec.grantedBy", j.path)
	for _, namespace := range []string{"blue-a", "blue-b"} {
		team.kubectl("create", "namespace", namespace)
		placed{shell: team.in(namespace)}.deliver(everythingEverywhere(), configMapYAML("note", "a: b"))
	}
	team.kubectl("create", "clusterrolebinding", "team", "--clusterrole=cluster-admin", "--user="+developer)
	dev := team.as(developer).in("blue-a")
	proxied := dev.onProxy(j.name)

	name, caller := proxied.whoAmI()
	equal(t, "whether the team has the owner's account", strings.Contains(name, j.account()), false)
	equal(t, "the caller that the member is told of", caller, developer)
	node.run("blue-a", "blue-1")
	proxied.checkStreams(node, "blue-a", "blue-1")

	proxied.tryKubectl("get", "secrets", "-n", "kube-system").fails(t, "does not have the namespace kube-system")
	proxied.tryKubectl("get", "pods", "-A").fails(t, "has only the namespaces blue-a, blue-b")
	proxied.tryKubectl("create", "namespace", "blue-c").fails(t, name, "cannot create")
	contains(t, j.onProxy(j.name).kubectl("get", "--raw", "/api"), "127.0.0.1")
	equal(t, "whether /api tells the team the address", strings.Contains(proxied.kubectl("get", "--raw", "/api"), "127.0.0.1"), false)
	equal(t, "atoll get -A", withoutAges(dev.atoll("get", "cm", "-A")),
		fmt.Sprintf("CLUSTER NAMESPACE NAME DATA\n%s blue-a note 1\n%[1]s blue-b note 1", j.name))
	equal(t, "atoll get in a namespace that is not there", dev.atoll("get", "cm", "-n", "default"), "")
	dev.tryAtoll("get", "nodes").fails(t, "may not list nodes")

	logs := proxied.startKubectl("logs", "--follow", "blue-1")
	logs.says("blue-1 started")
	j.kubectl("delete", "clustergrant", "teams")
	logs.ends()
	proxied.tryKubectl("get", "pods").fails(t, "has no cluster "+j.name)
	j.atoll("cluster", "unjoin", j.name)
}

func lookedIntoAfterALimitedJoin(t *testing.T, member *rig.Member, node *kubelet) {
	j := newJoining(t, member)
	j.member.kubectl("create", "namespace", "held-a")
	j.member.kubectl("create", "namespace", "held-b")
	node.run("held-a", "held-1")
	node.run("held-b", "held-2")
	j.tryJoin("--namespaces=held-a,held-b").succeeds(t)

	j.in("held-a").onProxy(j.name).checkStreams(node, "held-a", "held-1")
	equal(t, "atoll get -A", j.atoll("get", "pods", "-A", "-o", "name"), j.name+" pod/held-1\n"+j.name+" pod/held-2")

	// The member would let a stream go on that it has once allowed.
	logs := j.in("held-b").onProxy(j.name).startKubectl("logs", "--follow", "held-2")
	logs.says("held-2 started")
	j.patch("cluster/"+j.name, `{"spec": {"namespaces": ["held-a"]}}`, "--type=merge")
	logs.ends()
}
