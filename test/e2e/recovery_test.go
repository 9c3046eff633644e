package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/test/rig"
)

// placedNote makes a namespace that is placed on eu-1 and holds the ConfigMap "note", and returns its name.
func (s *shell) placedNote() string {
	s.t.Helper()
	namespace := uniqueName("note")
	s.join(euMember(s.t))
	s.kubectl("create", "namespace", namespace)
	s.apply(`{apiVersion: fleet.atoll.dev/v1alpha1, kind: Placement, metadata: {name: all}, spec: {clusters: {}}}`, "-n", namespace)
	s.deliverNote(namespace, "note", "old")
	return namespace
}

func (s *shell) deliverNote(namespace, name, text string) {
	s.t.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {text: %s}}`, name, text), "-n", namespace)
	s.atoll("status", "--wait")
}

// resumesAfterReview checks that a hub which has lost an edit of the note, and a second one, waits to be told.
func (s *shell) resumesAfterReview(namespace, cause string, resume ...string) {
	s.t.Helper()
	eu, notes := onMember(s.t, euMember(s.t)), []string{"get", "configmaps", "-n", namespace, "-o", "jsonpath={.items[*].data.text}"}
	eventually(s.t, func() error {
		if r := s.tryAtoll("status"); !strings.Contains(r.stdout, cause) || !strings.Contains(r.stdout, "configmap "+namespace+"/later") {
			return fmt.Errorf("status does not tell of the pause: %s", r)
		}
		return nil
	})
	s.has("cluster/eu-1", ".spec.paused", "true")
	equal(s.t, "the copies while paused", eu.kubectl(notes...), "added new")
	resumed := s.tryAtoll(append([]string{"cluster", "resume"}, resume...)...)
	resumed.succeeds(s.t)
	contains(s.t, resumed.stderr, cause, "-  text: new", "+  text: old", "/later")
	eu.await("old", notes...)
	s.atoll("status", "--wait")
	s.has("cluster/eu-1", ".spec.paused", "")
}

// storedIn returns all that an etcd holds now.
func storedIn(t *testing.T, etcd *rig.Etcd) (all string) {
	t.Helper()
	client, err := clientv3.NewFromURL(etcd.URL)
	must(t, err)
	defer client.Close()
	response, err := client.Get(t.Context(), "/", clientv3.WithPrefix())
	must(t, err)
	for _, kv := range response.Kvs {
		all += string(kv.Value)
	}
	return all
}

func TestABackupMovesAHubToAnExternalEtcdWhereItWaitsToBeResumed(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Users: []string{developer}, Flags: []string{rig.AllowLoopback}})
	s := inWorkspace(t, hub, "root", "").child("shop")
	namespace := s.placedNote()
	s.kubectl("create", "secret", "generic", "key", "--from-literal=password=open-sesame")
	uid, token := s.get("secret/key", ".metadata.uid"), s.kubectl("create", "token", "default")
	file := filepath.Join(t.TempDir(), "hub.backup")
	s.makeAdmin(developer)
	s.as(developer).tryAtoll("backup", file).fails(t, "only the hub's administrators")
	s.atoll("backup", file)
	s.deliverNote(namespace, "note", "new")
	s.deliverNote(namespace, "later", "added")
	seen := s.get("secret/key", ".metadata.resourceVersion")
	must(t, hub.Stop())

	whole, untouched := readFile(t, file), filepath.Join(t.TempDir(), "data")
	for cause, content := range map[string]string{"cut short": whole[:len(whole)-5], "damaged": whole[:len(whole)-8] + "\x00\x00\x00\x00" + whole[len(whole)-4:], "no backup": "text"} {
		s.tryAtoll("restore", writeFile(t, "bad", content), "--data-dir", untouched).fails(t, cause, "nothing was written")
	}
	if _, err := os.Stat(untouched); err == nil {
		t.Error("a refused restore made the data directory")
	}
	s.tryAtoll("restore", file, "--data-dir", hub.DataDir).fails(t, "already holds a hub")

	etcd, err := theRig.StartEtcd(t.Context(), false)
	must(t, err)
	t.Cleanup(etcd.Kill)
	external := "--etcd-servers=" + etcd.URL
	hub = ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback, external}, Prepare: func(dir string) error {
		s.atoll("restore", file, "--data-dir", dir, external)
		return nil
	}})
	s = inWorkspace(t, hub, s.path, "")
	s.has("secret/key", ".metadata.uid", uid)
	contains(t, inWorkspace(t, hub, s.path, token).kubectl("auth", "whoami"), "system:serviceaccount:default:default")
	_, events := s.request(http.MethodGet, "/clusters/root:shop/api/v1/secrets?watch=true&resourceVersion="+seen, "")
	contains(t, events, `"code":410`)
	s.resumesAfterReview(namespace, "restored from a backup", "--restored")

	stored := storedIn(t, etcd)
	contains(t, stored, "k8s:enc:secretbox:v1:atoll:", "shop")
	equal(t, "etcd shows the Secret", strings.Contains(stored, "open-sesame"), false)
	s.tryAtoll("serve", "--data-dir", t.TempDir(), "--listen=127.0.0.1:0", external).fails(t, "other keys")

	// A configuration takes over from the hub's key, and is then needed.
	must(t, hub.Stop())
	config := writeFile(t, "encryption.yaml", "---\n"+`{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration, resources: [{resources: [secrets, configmaps],
		providers: [{aescbc: {keys: [{name: ours, secret: `+base64.StdEncoding.EncodeToString(make([]byte, 32))+`}]}}]}]}`)
	configured := ownHub(t, rig.HubOptions{Flags: []string{external, "--data-dir=" + hub.DataDir, "--encryption-provider-config=" + config}, Prepare: func(dir string) error {
		return os.Symlink(hub.DataDir, dir)
	}})
	inWorkspace(t, configured, s.path, "").has("secret/key", ".data.password", base64.StdEncoding.EncodeToString([]byte("open-sesame")))
	eventually(t, func() error {
		if stored := storedIn(t, etcd); strings.Contains(stored, "k8s:enc:secretbox") || strings.Contains(stored, `"text":"old"`) || !strings.Contains(stored, "k8s:enc:aescbc:v1:ours:") {
			return fmt.Errorf("not all is encrypted anew")
		}
		return nil
	})
	must(t, configured.Stop())
	s.tryAtoll("serve", "--data-dir", hub.DataDir, "--listen=127.0.0.1:0", external).fails(t, `needs the key "aescbc:v1:ours"`)
}

func TestAMemberThatIsAheadOfASnapshotIsPaused(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	s := inWorkspace(t, hub, "root", "").child("shop")
	namespace := s.placedNote()
	volume, snapshot := filepath.Join(hub.DataDir, "etcd", "member"), filepath.Join(t.TempDir(), "member")
	hub.Kill()
	must(t, os.CopyFS(snapshot, os.DirFS(volume)))
	must(t, hub.Start(t.Context()))
	s.deliverNote(namespace, "note", "new")
	s.deliverNote(namespace, "later", "added")
	hub.Kill()
	must(t, os.RemoveAll(volume))
	must(t, os.CopyFS(volume, os.DirFS(snapshot)))
	must(t, hub.Start(t.Context()))
	s.resumesAfterReview(namespace, "newer than the hub's data", "eu-1")
}

func TestAnImportedWorkspaceHasANewIDAndTakesOverOnceResumed(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	old, eu := parent.child("old"), onMember(t, euMember(t))
	namespace := old.placedNote()
	old.child("inner")
	old.createConfigMaps("dependent", "owner", "of-a-default")
	old.ownedBy("configmap/of-a-default", "serviceaccount/default")
	old.ownedBy("configmap/dependent", "configmap/owner")
	old.apply(`{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}}`)
	old.kubectl("create", "serviceaccount", "robot")
	old.apply(`{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: robot, annotations: {kubernetes.io/service-account.name: robot}}}`)
	old.kubectl("wait", "secret/robot", "--for=jsonpath={.data.token}")
	copyUID := eu.kubectl("get", "configmap/note", "-n", namespace, "-o", "jsonpath={.metadata.uid}")
	file := filepath.Join(t.TempDir(), "shop.export")
	old.kubectl("create", "clusterrolebinding", "viewer", "--clusterrole=view", "--user="+outsider)
	old.as(outsider).tryAtoll("workspace", "export", ".", file).fails(t, "only a workspace's administrators")
	old.makeAdmin(developer)
	old.as(developer).atoll("workspace", "export", ".", file)
	old.deliverNote(namespace, "note", "new")
	oldID := parent.get("workspace/old", ".spec.cluster")
	parent.atoll("workspace", "delete", "old", "--yes")

	parent.tryAtoll("restore", file, "--data-dir", t.TempDir()).fails(t, "exported workspace")
	unpacked, err := gzip.NewReader(strings.NewReader(readFile(t, file)))
	must(t, err)
	lines, err := io.ReadAll(unpacked)
	must(t, err)
	var forged bytes.Buffer
	packer := gzip.NewWriter(&forged)
	_, err = packer.Write(bytes.Replace(lines, []byte("core/secrets/default/robot"), []byte("core.kcp.io/logicalclusters/cluster"), 1))
	must(t, err)
	must(t, packer.Close())
	parent.tryAtoll("workspace", "import", "new", writeFile(t, "forged", forged.String())).fails(t, "is not the key of an exported object", "was removed again")

	parent.atoll("workspace", "import", "new", file)
	s := inWorkspace(t, parent.hub, parent.path+":new", "")
	equal(t, "the ID is the old one", parent.get("workspace/new", ".spec.cluster") == oldID, false)
	equal(t, "the workspaces inside", s.kubectl("get", "workspaces", "-o", "name"), "")
	s.has("cluster/eu-1", ".spec.paused", "true")
	s.kubectl("wait", "secret/robot", "secret/token", "--for=jsonpath={.data.token}")
	token, err := base64.StdEncoding.DecodeString(s.get("secret/robot", ".data.token"))
	must(t, err)
	contains(t, inWorkspace(t, s.hub, s.path, string(token)).kubectl("auth", "whoami"), "default:robot")
	s.kubectl("wait", "cluster/eu-1", "--for=condition=Ready")
	s.atoll("cluster", "resume", "eu-1")
	s.atoll("status", "--wait")
	eu.await(copyUID+" old", "get", "configmap/note", "-n", namespace, "-o", "jsonpath={.metadata.uid} {.data.text}")
	s.kubectl("get", "configmap/dependent", "configmap/of-a-default")
}

func TestAnImportThatIsCutOffLeavesNoWorkspace(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	parent.child("old").createConfigMaps("one", "two")
	file := filepath.Join(t.TempDir(), "old.export")
	parent.atoll("workspace", "export", "old", file)
	target, whole := parent.child("new"), readFile(t, file)
	err := target.client().CoreV1().RESTClient().Post().AbsPath("/atoll/import").Body([]byte(whole[:len(whole)-5])).Do(t.Context()).Error()
	contains(t, fmt.Sprint(err), "cut short")
	parent.kubectl("wait", "workspace/new", "--for=delete")
}

func TestResumingTheRestoredNeedsNoPlacementAndLeavesWhatWasPausedBefore(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	old := parent.child("old")
	old.join(euMember(t))
	old.join(usMember(t))
	old.atoll("cluster", "pause", "us-1")
	file := filepath.Join(t.TempDir(), "old.export")
	parent.atoll("workspace", "export", "old", file)
	parent.atoll("workspace", "import", "new", file)
	s := inWorkspace(t, parent.hub, parent.path+":new", "")
	s.atoll("cluster", "resume", "--restored")
	s.has("cluster/eu-1", ".spec.paused", "")
	s.has("cluster/us-1", ".spec.paused", "true")
}

func TestAFullEtcdRefusesWritesServesDeletionsAndRecovers(t *testing.T) {
	t.Parallel()
	s := inWorkspace(t, ownHub(t, rig.HubOptions{Flags: []string{"--etcd-quota=16Mi"}}), "root", "").child("shop")
	s.kubectl("create", "namespace", "bulk")
	create := func() error {
		big := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "big-"}, Data: map[string]string{"text": strings.Repeat("x", 500_000)}}
		_, err := s.client().CoreV1().ConfigMaps("bulk").Create(t.Context(), big, metav1.CreateOptions{})
		return err
	}
	var err error
	for range 1000 {
		if err = create(); err != nil {
			break
		}
	}
	contains(t, fmt.Sprint(err), "the hub is out of space", "quota")
	s.hub.Kill()
	must(t, s.hub.Start(t.Context()))
	contains(t, s.kubectl("get", "configmaps", "-n", "bulk", "-o", "name"), "big-")
	s.kubectl("delete", "configmaps", "-n", "bulk", "--field-selector=metadata.name!=kube-root-ca.crt")
	eventually(t, create)
	s.kubectl("delete", "namespace", "bulk")
}
