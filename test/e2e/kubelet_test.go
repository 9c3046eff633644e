package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
)

const standInNode = "stand-in"

// kubelet stands in for one, on loopback. Its pods log what a test gives them, answer a command by naming
// it and copying their input, and on each port send back what they receive.
type kubelet struct {
	t   *testing.T
	api kubernetes.Interface
	*podLogs
}

// podLogs are by the pod's name, whatever its namespace.
type podLogs struct {
	mu    sync.Mutex
	lines map[string][]logLine
	// logged is closed, and replaced, at each new line.
	logged chan struct{}
}

type logLine struct {
	at   time.Time
	text string
}

// startKubelet registers a Node, so the member must be the test's own.
func startKubelet(member *shell) *kubelet {
	t := member.t
	k := &kubelet{t: t, api: member.client(), podLogs: &podLogs{lines: map[string][]logLine{}, logged: make(chan struct{})}}
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		streams, err := remotecommand.NewOptions(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		remotecommand.ServeExec(w, r, k, r.PathValue("pod"), "", "", r.URL.Query()["command"], streams, patience, patience, remotecommand.SupportedStreamingProtocols)
	})
	routes.HandleFunc("/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request) {
		portforward.ServePortForward(w, r, k, r.PathValue("pod"), "", &portforward.V4Options{}, patience, patience, portforward.SupportedProtocols)
	})
	server := httptest.NewTLSServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	_, err := k.api.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: standInNode}, Status: corev1.NodeStatus{
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(server.Listener.Addr().(*net.TCPAddr).Port)}},
	}}, metav1.CreateOptions{})
	must(t, err)
	return k
}

// during returns the same kubelet for a subtest.
func (k *kubelet) during(t *testing.T) *kubelet {
	return &kubelet{t: t, api: k.api, podLogs: k.podLogs}
}

// run makes a running pod with the label app=web, whose container "main" has logged one line.
func (k *kubelet) run(namespace, name string) {
	k.t.Helper()
	k.log(name, name+" started")
	pods := k.api.CoreV1().Pods(namespace)
	var pod *corev1.Pod
	// The namespace's default service account may be a moment behind.
	eventually(k.t, func() (err error) {
		pod, err = pods.Create(k.t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "web"}},
			Spec:       corev1.PodSpec{NodeName: standInNode, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
		}, metav1.CreateOptions{})
		return err
	})
	pod.Status.Phase = corev1.PodRunning
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", ContainerID: "stand-in://" + name, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	_, err := pods.UpdateStatus(k.t.Context(), pod, metav1.UpdateOptions{})
	must(k.t, err)
}

// label changes a pod, for a watch to see.
func (k *kubelet) label(namespace, pod, value string) {
	k.t.Helper()
	_, err := k.api.CoreV1().Pods(namespace).Patch(k.t.Context(), pod, types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {"seen": %q}}}`, value), metav1.PatchOptions{})
	must(k.t, err)
}

func (k *podLogs) log(pod, text string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lines[pod] = append(k.lines[pod], logLine{time.Now(), text})
	close(k.logged)
	k.logged = make(chan struct{})
}

func (k *podLogs) serveLog(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	since, _ := time.Parse(time.RFC3339, query.Get("sinceTime"))
	for sent := 0; ; {
		k.mu.Lock()
		lines, logged := k.lines[r.PathValue("pod")], k.logged
		k.mu.Unlock()
		for _, line := range lines[sent:] {
			if query.Get("timestamps") == "true" {
				line.text = line.at.Format(time.RFC3339Nano) + " " + line.text
			}
			if !line.at.Before(since) {
				fmt.Fprintln(w, line.text)
			}
		}
		if sent = len(lines); query.Get("follow") != "true" || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-logged:
		case <-r.Context().Done():
			return
		}
	}
}

func (k *kubelet) ExecInContainer(_ context.Context, pod, _, _ string, command []string, in io.Reader, out, _ io.WriteCloser, _ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration) error {
	_, err := fmt.Fprintln(out, pod, "runs", strings.Join(command, " "))
	if err == nil && in != nil {
		_, err = io.Copy(out, in)
	}
	return err
}

func (k *kubelet) PortForward(_ context.Context, _, _ string, _ int32, stream io.ReadWriteCloser) error {
	_, err := io.Copy(stream, stream)
	return err
}
