package e2e

import (
	"encoding/json"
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
	proxy := fleetv1.ProxyPath("eu-1")
	workspace.as(outsider).tryKubectl("get", "--raw", "/clusters/"+workspace.path+proxy+"/version").fails(t, "access denied")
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
	viewer.tryKubectl("get", "--raw", "/clusters/"+workspace.path+fleetv1.ProxyPath("down")+"/api/v1/namespaces/"+namespace+"/configmaps/both").fails(t, "ServiceUnavailable")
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

// memberWithKubelet starts a member that has the stand-in kubelet, and only the controllers that roles and pods need.
func memberWithKubelet(t *testing.T, name string) (*rig.Member, *kubelet) {
	t.Helper()
	member := ownMember(t, name, rig.MemberOptions{Controllers: true, ControllerFlags: []string{"--controllers=clusterrole-aggregation,serviceaccount"}})
	return member, startKubelet(onMember(t, member))
}
