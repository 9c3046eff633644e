package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/test/rig"
)

// startAgent runs the agent that joining installs on a member.
func (j joining) startAgent(member *rig.Member) *rig.Server {
	j.t.Helper()
	agent, err := theRig.StartAgent(j.t.Context(), member, j.name)
	must(j.t, err)
	j.t.Cleanup(func() {
		if agent.Kill(); j.t.Failed() {
			j.t.Logf("the agent's log ends:\n%s", agent.LogTail())
		}
	})
	return agent
}

func (j joining) joinWithAgent(member *rig.Member, flags ...string) *rig.Server {
	j.t.Helper()
	join := j.startAtoll(j.joinArgs(append(flags, "--agent")...)...)
	join.says("Waiting for the agent")
	agent := j.startAgent(member)
	join.says("joined to workspace")
	return agent
}

func (j joining) awaitReason(reason string) {
	j.t.Helper()
	j.await(reason, "get", "cluster", j.name, "-o", readyReason)
}

// installed lists what the member holds for the name, the agent included.
func (j joining) installed() string {
	j.t.Helper()
	found := j.onMember()
	for line := range strings.Lines(j.member.kubectl("get", "deployments,roles,rolebindings", "-n", "kube-system", "-o", "name")) {
		if strings.Contains(line, j.name) {
			found = append(found, strings.TrimSpace(line))
		}
	}
	return strings.Join(found, "\n")
}

func (j joining) agentSecret() *corev1.Secret {
	j.t.Helper()
	secret := &corev1.Secret{}
	must(j.t, json.Unmarshal([]byte(j.member.kubectl("get", "secret", j.account()+"-agent", "-n", "kube-system", "-o", "json")), secret))
	return secret
}

// tryAgent runs a second agent, with a Secret of this content.
func (j joining) tryAgent(data map[string][]byte) *ongoing {
	j.t.Helper()
	name := uniqueName("other")
	var fields []string
	for key, value := range data {
		fields = append(fields, fmt.Sprintf("%q: %q", key, base64.StdEncoding.EncodeToString(value)))
	}
	j.member.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: default}, data: {%s}}`, name, strings.Join(fields, ", ")))
	return j.member.startAtoll("agent", "--secret", "default/"+name)
}

func servedThroughItsAgent(t *testing.T, member *rig.Member, node *kubelet) {
	hub := ownHub(t, rig.HubOptions{})
	j := joining{shell: inWorkspace(t, hub, "root", "").child("org"), name: "walled", member: onMember(t, member)}
	j.tryJoin().fails(t, "--egress-allow")
	agent := j.joinWithAgent(member)

	equal(t, "secrets on the hub", j.kubectl("get", "secrets", "-A", "-o", "name"), "")
	j.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	shop := placed{shell: j.in("shop"), namespace: "shop"}
	shop.deliver(everythingEverywhere(), configMapYAML("settings", "a: one"), workloadYAML("Deployment", "web", ""))
	j.member.in("shop").kubectl("delete", "configmap", "settings")
	j.member.in("shop").awaitField("configmap/settings", ".data.a", "one")
	j.member.in("shop").patch("deployment/web", `{"status": {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1}}`, "--subresource=status", "--type=merge")
	shop.awaitField("deployment/web", ".status.readyReplicas", "1")

	node.run("shop", "web-1")
	equal(t, "atoll logs", shop.atoll("logs", "deploy/web", "--follow=false"), "[walled/web-1/main] web-1 started")
	logs := shop.startAtoll("logs", "deployment/web")
	logs.says("[walled/web-1/main] web-1 started")
	node.run("shop", "web-2")
	logs.says("[walled/web-2/main] web-2 started")

	agent.Kill()
	j.awaitReason(fleetv1.ReasonAgentDisconnected)
	logs.says("cluster walled: its agent is not connected")
	node.log("web-1", "while away")
	shop.apply(configMapYAML("settings", "a: two"))
	must(t, agent.Start(t.Context()))
	j.member.in("shop").awaitField("configmap/settings", ".data.a", "two")
	equal(t, "repeats of a line after the outage", strings.Count(logs.says("[walled/web-1/main] while away"), "web-1 started"), 1)
	must(t, logs.cmd.Process.Signal(os.Interrupt))
	equal(t, "the exit code of atoll logs", logs.ends(), 0)

	must(t, hub.Stop())
	must(t, hub.Start(t.Context()))
	shop.apply(configMapYAML("settings", "a: three"))
	j.member.in("shop").awaitField("configmap/settings", ".data.a", "three")

	j.atoll("cluster", "unjoin", "walled")
	equal(t, "what is left on the member", j.installed(), "")
	j.lacks("cluster/walled")
	equal(t, "a copy after unjoining", j.member.in("shop").get("configmap/settings", ".data.a"), "three")
}

func reachedThroughAFollower(t *testing.T, member *rig.Member, node *kubelet) {
	etcd, err := theRig.StartEtcd(t.Context(), false)
	must(t, err)
	t.Cleanup(etcd.Kill)
	options := rig.HubOptions{Users: []string{developer}, Flags: []string{"--etcd-servers=" + etcd.URL}}
	leader := inWorkspace(t, ownHub(t, options), "root", "").child("org")
	leader.awaitLead(true)
	options.Prepare = func(dir string) error {
		return os.CopyFS(filepath.Join(dir, "pki"), os.DirFS(filepath.Join(leader.hub.DataDir, "pki")))
	}
	j := joining{shell: inWorkspace(t, ownHub(t, options), leader.path, ""), name: "relayed", member: onMember(t, member)}
	j.awaitLead(false)

	// The agent knows only the follower's address.
	agent := j.joinWithAgent(member)
	contains(t, agent.Log(), j.hub.URL)
	j.kubectl("create", "namespace", "far")
	far := placed{shell: j.in("far")}
	far.deliver(everythingEverywhere(), configMapYAML("settings", "a: one"))
	j.member.in("far").has("configmap/settings", ".data.a", "one")

	node.run("far", "far-1")
	far.onProxy(j.name).checkStreams(node, "far", "far-1")
	far.kubectl("create", "rolebinding", "team", "--clusterrole=view", "--user="+developer)
	viewer := j.as(developer).in("far")
	_, caller := viewer.onProxy(j.name).whoAmI()
	equal(t, "the caller that the member is told of", caller, developer)
	viewer.tryAtoll("get", "secrets").fails(t, `User "developer" cannot list`)

	logs := viewer.startAtoll("logs", "pod/far-1")
	logs.says("far-1 started")
	must(t, leader.hub.Stop())
	far.apply(configMapYAML("settings", "a: two"))
	j.member.in("far").awaitField("configmap/settings", ".data.a", "two")
	node.log("far-1", "under the next leader")
	logs.says("under the next leader")

	must(t, leader.hub.Start(t.Context()))
	leader.awaitLead(false)
	leader.atoll("cluster", "unjoin", j.name)
	equal(t, "what is left on the member", j.installed(), "")
}

func TestAnAgentSpeaksOnlyForItsOwnClusterAsItIsJoinedNow(t *testing.T) {
	t.Parallel()
	j := newJoining(t, usMember(t))
	before := j.state()
	j.tryJoin("--agent", "--timeout=1s").fails(t, "has not reached the member", "--hub-url", "as they were")
	equal(t, "the state after a join that failed", j.state()+j.installed(), before)

	j.tryJoin("--agent", "--no-wait").succeeds(t)
	unspent := j.agentSecret().Data
	j.startAgent(usMember(t))
	j.awaitReason(fleetv1.ReasonReachable)
	first := j.agentSecret().Data
	equal(t, "the token after its use", string(first["token"]), "")
	j.tryAgent(unspent).says("the token has been used already")

	// Even a Cluster that would take the same token takes no certificate of another.
	j.apply(fmt.Sprintf(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: Cluster, metadata: {name: other}, spec: %s}`, j.get("cluster/"+j.name, ".spec")))
	foreign := j.agentSecret().Data
	foreign["url"] = []byte(strings.Replace(string(first["url"]), j.name, "other", 1))
	j.tryAgent(foreign).says("certificate is not for this cluster")

	j.tryJoin("--agent").succeeds(t)
	j.tryAgent(first).says("certificate is not for this cluster")

	j.tryJoin().succeeds(t)
	equal(t, "agents after joining without one", strings.Contains(j.installed(), "-agent"), false)
	j.atoll("cluster", "unjoin", j.name)
}
