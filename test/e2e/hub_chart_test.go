package e2e

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/test/rig"
)

// hubRelease is the chart for the hub, in a namespace of a real cluster that admits only restricted pods.
type hubRelease struct {
	*shell
	program, chart, namespace string
}

func newHubRelease(t *testing.T) hubRelease {
	t.Helper()
	program, err := theRig.Programs.Helm(t.Context())
	must(t, err)
	r := hubRelease{onMember(t, euMember(t)), program, filepath.Join(t.TempDir(), "atoll"), uniqueName("hub")}
	// The copy makes the chart an input of "go test".
	must(t, os.CopyFS(r.chart, os.DirFS(filepath.Join(theRig.Programs.Module, "charts", "atoll"))))
	r.kubectl("create", "namespace", r.namespace)
	r.kubectl("label", "namespace", r.namespace, "pod-security.kubernetes.io/enforce=restricted")
	return r
}

func (r hubRelease) helm(args ...string) result {
	return run(theRig.Command(r.t.Context(), r.program, r.kubeconfig, append(args, "--namespace", r.namespace)...))
}

// pods waits until the cluster has admitted some number of pods.
func (r hubRelease) pods(count int) (pods []corev1.Pod) {
	r.t.Helper()
	eventually(r.t, func() error {
		list, err := r.client().CoreV1().Pods(r.namespace).List(r.t.Context(), metav1.ListOptions{})
		if pods = list.Items; err == nil && len(pods) != count {
			err = fmt.Errorf("there are %d pods, not %d", len(pods), count)
		}
		return err
	})
	return pods
}

// play does for a pod what a kubelet would, with a directory for its file system, and returns the shell of the
// administrator who has done as the chart's notes say.
func (r hubRelease) play(pod corev1.Pod) *shell {
	t := r.t
	t.Helper()
	root, container := t.TempDir(), pod.Spec.Containers[0]
	for _, mount := range container.VolumeMounts {
		must(t, os.MkdirAll(root+mount.MountPath, 0o700))
		for name, content := range r.filesOf(pod, mount.Name) {
			must(t, os.WriteFile(filepath.Join(root, mount.MountPath, name), content, 0o400))
		}
	}
	address, err := theRig.FreeAddress(t.Context())
	must(t, err)
	local := strings.NewReplacer("=/", "="+root+"/", net.JoinHostPort("0.0.0.0", fmt.Sprint(container.Ports[0].ContainerPort)), address)
	var args []string
	for _, arg := range container.Args {
		args = append(args, local.Replace(arg))
	}
	hub := theRig.Atoll(t.Context(), "", args...)
	hub.Stderr = t.Output()
	serving, err := hub.StdoutPipe()
	must(t, err)
	must(t, hub.Start())
	t.Cleanup(func() { _ = hub.Wait() })
	if !bufio.NewScanner(serving).Scan() {
		t.Fatalf("the hub did not start with %q", args)
	}

	admin := &shell{t: t, kubeconfig: filepath.Join(root, "hub.kubeconfig")}
	printed := admin.atoll("admin-kubeconfig", "--data-dir", root+"/var/lib/atoll", "--url", "https://"+address)
	must(t, os.WriteFile(admin.kubeconfig, []byte(printed), 0o600))
	equal(t, "the readiness probe", admin.kubectl("--server", "https://"+address, "get", "--raw", container.ReadinessProbe.HTTPGet.Path), "ok")
	return admin
}

func (r hubRelease) filesOf(pod corev1.Pod, name string) map[string][]byte {
	for _, volume := range pod.Spec.Volumes {
		if volume.Name == name && volume.Secret != nil {
			secret, err := r.client().CoreV1().Secrets(r.namespace).Get(r.t.Context(), volume.Secret.SecretName, metav1.GetOptions{})
			must(r.t, err)
			return secret.Data
		}
	}
	return nil
}

func TestTheChartRunsOneHubOnAVolume(t *testing.T) {
	t.Parallel()
	r := newHubRelease(t)
	r.helm("lint", r.chart, "--strict", "--set", "image.tag=v1").succeeds(t)
	r.helm("install", "atoll", r.chart).fails(t, "set image.tag")
	r.helm("install", "atoll", r.chart, "--set", "image.tag=v1,replicas=3").fails(t, "set etcd.servers")
	r.helm("install", "atoll", r.chart, "--set", "image.tag=v1,externalUrl=a").fails(t, "externalUrl")

	r.kubectl("create", "secret", "generic", "users", "-n", r.namespace, "--from-literal", "tokens.csv="+rig.Token(developer)+",dev,dev")
	notes := r.helm("install", "atoll", r.chart, "--set", "image.tag=v1,tokensSecret=users").succeeds(t)
	contains(t, notes, "exec atoll-0 -- atoll admin-kubeconfig --data-dir /var/lib/atoll --url")
	admin := r.play(r.pods(1)[0])
	equal(t, "the claim", r.kubectl("get", "pvc", "-n", r.namespace, "-o", "name"), "persistentvolumeclaim/data-atoll-0")
	equal(t, "a workspace's URL", admin.atoll("workspace", "create", "shop", "-o", "jsonpath={.spec.URL}"), "https://atoll."+r.namespace+".svc:6443/clusters/root:shop")
	admin.kubectl("config", "unset", "users")
	contains(t, admin.kubectl("auth", "whoami", "--token", rig.Token(developer)), "dev")
}

func TestTheChartRunsThreeHubsOnEtcdAndKeepsTheirKeys(t *testing.T) {
	t.Parallel()
	r := newHubRelease(t)
	etcd, err := theRig.StartEtcd(t.Context(), false)
	must(t, err)
	t.Cleanup(etcd.Kill)
	values := "--set=image.tag=v1,etcd.servers={" + etcd.URL + "}"
	everything := "--set=etcd.tlsSecret=a,tlsSecret=b,authentication.jwt[0].issuer.url=https://sso.example,extraArgs={--verbose},nodeSelector.a=b,image.pullSecrets={c}"
	r.helm("lint", r.chart, "--strict", values, everything).succeeds(t)
	r.helm("install", "atoll", r.chart, values).succeeds(t)
	pods := r.pods(3)
	first := r.play(pods[0])
	first.kubectl("create", "secret", "generic", "kept", "--from-literal", "a=b")

	r.helm("upgrade", "atoll", r.chart, values, everything).succeeds(t)
	r.kubectl("get", "-n", r.namespace, "poddisruptionbudget/atoll", "configmap/atoll")
	r.helm("uninstall", "atoll").succeeds(t)
	r.helm("install", "atoll", r.chart, values).succeeds(t)

	second := r.play(pods[1])
	equal(t, "a Secret, through a later replica", second.kubectl("get", "secret/kept", "-o", "jsonpath={.data.a}"), "Yg==")
	// A follower relays this to the leader, which must trust it.
	second.atoll("status")
}
