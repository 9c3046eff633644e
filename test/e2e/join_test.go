package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/atoll-dev/atoll/test/rig"
)

const (
	readyReason = `jsonpath={.status.conditions[?(@.type=="Ready")].reason}`
	// nowhere is an endpoint at which nothing listens.
	nowhere = "https://127.0.0.1:1"
)

// joining is a workspace and a member that it may join under a name which no other test uses.
type joining struct {
	*shell
	name   string
	member *shell
}

func newJoining(t *testing.T, member *rig.Member) joining {
	t.Helper()
	return joining{shell: newWorkspace(t), name: uniqueName("c"), member: onMember(t, member)}
}

func (j joining) joinArgs(flags ...string) []string {
	return append([]string{"cluster", "join", j.name, "--member-kubeconfig", j.member.kubeconfig}, flags...)
}

func (j joining) tryJoin(flags ...string) result {
	return j.tryAtoll(j.joinArgs(flags...)...)
}

// onMember lists what the member holds for the name.
func (j joining) onMember() []string {
	j.t.Helper()
	var found []string
	all := j.member.kubectl("get", "serviceaccounts,secrets,clusterroles,clusterrolebindings", "-n", "kube-system", "-o",
		`jsonpath={range .items[*]}{.kind}/{.metadata.name} {.roleRef.name}{"\n"}{end}`)
	for line := range strings.Lines(all) {
		if strings.Contains(line, j.name) {
			found = append(found, strings.TrimSpace(line))
		}
	}
	return found
}

// state describes all that joining may change, on both sides.
func (j joining) state() string {
	j.t.Helper()
	return strings.Join(j.onMember(), "\n") + "\n" + j.kubectl("get", "namespaces,secrets,clusters", "-A", "-o",
		`jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.labels} {.spec} {.data}{"\n"}{end}`)
}

func (j joining) token() string {
	j.t.Helper()
	token, err := base64.StdEncoding.DecodeString(j.kubectl("get", "secret", j.name, "-n", "atoll-system", "-o", "jsonpath={.data.token}"))
	must(j.t, err)
	return string(token)
}

// account returns the name of the hub's service account on the member.
func (j joining) account() string {
	j.t.Helper()
	return filepath.Base(j.kubectl("get", "cluster", j.name, "-o", `jsonpath={.metadata.annotations.fleet\.atoll\.dev/account}`))
}

// withKubeconfig returns a shell with an edited copy of the kubeconfig, in a directory of its own.
func (s *shell) withKubeconfig(edit func(dir string, cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo)) *shell {
	s.t.Helper()
	config, err := clientcmd.LoadFromFile(s.kubeconfig)
	must(s.t, err)
	dir, context := s.t.TempDir(), config.Contexts[config.CurrentContext]
	edit(dir, config.Clusters[context.Cluster], config.AuthInfos[context.AuthInfo])
	edited := &shell{t: s.t, kubeconfig: filepath.Join(dir, "kubeconfig")}
	must(s.t, clientcmd.WriteToFile(*config, edited.kubeconfig))
	return edited
}

func (s *shell) id() string {
	s.t.Helper()
	return s.kubectl("get", "namespace", "kube-system", "-o", "jsonpath={.metadata.uid}")
}

func TestJoinEndsWithAReadyClusterAndUnjoinRemovesAllThatItMade(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	before := j.state()

	contains(t, j.tryJoin("--label", "region=eu").succeeds(t), "joined", "cluster-admin")

	equal(t, "the Cluster", j.kubectl("get", "cluster", j.name, "-o", "jsonpath={.metadata.labels.region} {.status.id} {.status.conditions[*].status}"),
		"eu "+j.member.id()+" True")
	equal(t, "whose token the hub has", j.member.kubectl("--token", j.token(), "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"),
		"system:serviceaccount:kube-system:"+j.account())
	contains(t, j.atoll("cluster", "list"), j.name, "Ready", "region=eu", euMember(t).URL)
	equal(t, "a list by label", j.atoll("cluster", "list", "-l", "region=us", "-o", "name"), "")

	j.atoll("cluster", "unjoin", j.name)
	equal(t, "both sides", j.state(), before)
	j.tryAtoll("cluster", "unjoin", j.name).fails(t, "no cluster "+j.name)
}

func TestADryRunChecksAndChangesNothing(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	before := j.state()

	contains(t, j.tryJoin("--dry-run").succeeds(t), "service account kube-system/atoll-"+j.name, "cluster-admin", euMember(t).URL)
	contains(t, j.tryJoin("--dry-run", "-o", "yaml").succeeds(t), "kind: Cluster", "name: "+j.name)
	j.tryJoin("--dry-run", "--cluster-role", "no-such-role").fails(t, `no cluster role "no-such-role"`)
	equal(t, "both sides", j.state(), before)
}

func TestJoinNamesTheRightsThatTheUserLacksOnEitherSide(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.kubectl("create", "clusterrolebinding", "view", "--clusterrole=view", "--user="+developer)
	before := j.state()

	j.as(developer).tryAtoll(j.joinArgs()...).fails(t, "in workspace "+j.path, "create clusters", "create secrets in atoll-system")

	j.member.kubectl("create", "clusterrolebinding", j.name, "--clusterrole=view", "--user="+j.name)
	viewer := j.member.withKubeconfig(func(_ string, _ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Impersonate = j.name })
	viewer.await("yes", "auth", "can-i", "get", "namespaces")
	j.tryJoin("--member-kubeconfig", viewer.kubeconfig).fails(t, "on the member", "create serviceaccounts in kube-system", "create clusterrolebindings")
	j.member.kubectl("delete", "clusterrolebinding", j.name)
	equal(t, "both sides", j.state(), before)
}

func TestJoiningAgainReplacesTheConnectionAndKeepsLabelsAndRole(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.tryJoin("--label", "region=eu", "--cluster-role", "view").succeeds(t)
	identity := func() string {
		return j.kubectl("get", "cluster", j.name, "-o", "jsonpath={.metadata.uid} {.status.id}") + strings.Join(j.onMember(), "\n")
	}
	before, token := identity(), j.token()
	byName := j.member.withKubeconfig(func(_ string, cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.TLSServerName = "kubernetes"
	})
	endpoint := strings.Replace(euMember(t).URL, "127.0.0.1", "localhost", 1)

	contains(t, j.tryJoin("--member-kubeconfig", byName.kubeconfig, "--endpoint", endpoint, "--label", "env=prod").succeeds(t), "as view")

	equal(t, "the Cluster and the account", identity(), before)
	equal(t, "the same token", j.token() == token, false)
	equal(t, "the Cluster", j.kubectl("get", "cluster", j.name, "-o", "jsonpath={.metadata.labels} {.spec.connection.endpoint}"),
		`{"env":"prod","region":"eu"} `+endpoint)

	j.tryJoin("--cluster-role", "edit").succeeds(t)
	equal(t, "the role", j.member.kubectl("get", "clusterrolebinding", j.account(), "-o", "jsonpath={.roleRef.name}"), "edit")
}

func TestJoinReplacesASecretMadeByHandOnlyIfItIsTheClustersToken(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.kubectl("create", "namespace", "atoll-system")
	j.kubectl("create", "secret", "generic", j.name, "-n", "atoll-system", "--from-literal=token=mine")
	j.tryJoin().fails(t, "was not made by joining")
	equal(t, "the Secret", j.token(), "mine")

	j.apply(strings.Replace(byHand(j.name, j.member), "namespace: default", "namespace: atoll-system", 1))
	j.tryJoin().succeeds(t)

	j.atoll("cluster", "unjoin", j.name)
	equal(t, "objects on the member", len(j.onMember()), 0)
	j.kubectl("get", "namespace", "atoll-system")
}

func TestJoinUsesFilesAndPluginsOfTheKubeconfigOnlyOnTheUsersSide(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	var adminToken string
	indirect := j.member.withKubeconfig(func(dir string, cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		must(t, os.WriteFile(filepath.Join(dir, "ca.pem"), cluster.CertificateAuthorityData, 0o600))
		cluster.CertificateAuthority, cluster.CertificateAuthorityData = "ca.pem", nil
		const version = "client.authentication.k8s.io/v1"
		credential := fmt.Sprintf(`{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}`, version, user.Token)
		user.Exec = &clientcmdapi.ExecConfig{APIVersion: version, Command: "echo", Args: []string{credential}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
		adminToken, user.Token = user.Token, ""
	})

	j.tryJoin("--member-kubeconfig", indirect.kubeconfig).succeeds(t)

	if stored := j.kubectl("get", "cluster", j.name, "-o", "yaml") + j.token(); strings.Contains(stored, adminToken) || strings.Contains(stored, "ca.pem") {
		t.Errorf("the hub has part of the user's kubeconfig:\n%s", stored)
	}
	j.atoll("cluster", "unjoin", j.name, "--member-kubeconfig", indirect.kubeconfig)
	equal(t, "objects on the member", len(j.onMember()), 0)
}

func TestAClusterHasOneNameAndANameOneCluster(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.tryJoin().succeeds(t)
	second := joining{shell: j.shell, name: uniqueName("c"), member: j.member}
	before := second.state()

	second.tryJoin().fails(t, "already joined as "+j.name)
	second.tryJoin("--member-kubeconfig", j.kubeconfig).fails(t, "cannot join itself")
	j.tryJoin("--member-kubeconfig", usMember(t).Kubeconfig).fails(t, "belongs to a different cluster")
	j.tryAtoll("cluster", "unjoin", j.name, "--member-kubeconfig", usMember(t).Kubeconfig).fails(t, "is a different cluster")
	equal(t, "both sides", second.state(), before)
}

func TestTwoWorkspacesJoinOneClusterWithTheirOwnRightsAndLeaveIndependently(t *testing.T) {
	t.Parallel()
	admin := newJoining(t, euMember(t))
	viewer := joining{shell: newWorkspace(t), name: admin.name, member: admin.member}
	admin.tryJoin().succeeds(t)
	viewer.tryJoin("--cluster-role", "view").succeeds(t)
	mayWrite := func(j joining) string {
		return strings.TrimSpace(j.member.tryKubectl("--token", j.token(), "auth", "can-i", "create", "configmaps").stdout)
	}
	equal(t, "who may write", mayWrite(admin)+" "+mayWrite(viewer), "yes no")
	account := admin.account()

	viewer.atoll("cluster", "unjoin", viewer.name)

	left := admin.onMember()
	equal(t, "objects on the member", len(left), 4)
	for _, object := range left {
		contains(t, object, account)
	}
	equal(t, "whether the other may still write", mayWrite(admin), "yes")
	admin.atoll("cluster", "unjoin", admin.name)
	equal(t, "objects on the member", len(admin.onMember()), 0)
}

func TestAWorkspaceCanBeAMember(t *testing.T) {
	t.Parallel()
	j := joining{shell: newWorkspace(t), name: uniqueName("c"), member: newWorkspace(t)}
	before := j.state()

	j.tryJoin().succeeds(t)
	equal(t, "the member's ID", j.kubectl("get", "cluster", j.name, "-o", "jsonpath={.status.id}"), j.member.id())

	j.atoll("cluster", "unjoin", j.name)
	equal(t, "both sides", j.state(), before)
}

func TestUnjoinKeepsANamespaceOfTokensThatHoldsAnythingElse(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.tryJoin().succeeds(t)
	j.kubectl("create", "configmap", "notes", "-n", "atoll-system")

	j.atoll("cluster", "unjoin", j.name)

	equal(t, "what is left", j.kubectl("get", "secrets,configmaps", "-n", "atoll-system", "--field-selector=metadata.name!=kube-root-ca.crt", "-o", "name"), "configmap/notes")
}
