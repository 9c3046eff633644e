package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/test/rig"
)

// patience is how long a test waits for something that should take a moment. It is no speed limit.
const patience = 2 * time.Minute

// shell runs atoll and kubectl with one kubeconfig. Its methods fail the test unless they begin with "try".
type shell struct {
	t          *testing.T
	kubeconfig string
	// hub and path are set for a shell in a workspace.
	hub  *rig.Hub
	path string
}

// result is how a command ended.
type result struct {
	command, stdout, stderr string
	err                     error
}

// newWorkspace makes an empty workspace on the shared hub, and returns the hub admin's shell in it.
func newWorkspace(t *testing.T) *shell {
	t.Helper()
	return inWorkspace(t, sharedHub(t), "root", "").child(uniqueName("test"))
}

// inWorkspace returns a shell in an existing workspace, acting with token or else as the hub's admin.
func inWorkspace(t *testing.T, hub *rig.Hub, path, token string) *shell {
	t.Helper()
	s := &shell{t: t, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), hub: hub, path: path}
	must(t, hub.WriteKubeconfig(s.kubeconfig, path, token))
	return s
}

// onMember returns a cluster admin's shell on a member.
func onMember(t *testing.T, member *rig.Member) *shell {
	return &shell{t: t, kubeconfig: member.Kubeconfig}
}

// uniqueName returns a DNS label that no other test uses.
func uniqueName(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:8])
}

// child makes a workspace in the shell's, and returns the hub admin's shell in it.
func (s *shell) child(name string) *shell {
	s.t.Helper()
	s.atoll("workspace", "create", name)
	return inWorkspace(s.t, s.hub, s.path+":"+name, "")
}

// as returns a shell in the same workspace for one of the hub's users.
func (s *shell) as(user string) *shell {
	s.t.Helper()
	return inWorkspace(s.t, s.hub, s.path, rig.Token(user))
}

// join joins a member under its own name.
func (s *shell) join(member *rig.Member, flags ...string) {
	s.t.Helper()
	s.atoll(append([]string{"cluster", "join", member.Name, "--member-kubeconfig", member.Kubeconfig}, flags...)...)
}

// atoll runs atoll and returns its stdout, trimmed.
func (s *shell) atoll(args ...string) string {
	s.t.Helper()
	return s.tryAtoll(args...).succeeds(s.t)
}

// kubectl runs kubectl and returns its stdout, trimmed.
func (s *shell) kubectl(args ...string) string {
	s.t.Helper()
	return s.tryKubectl(args...).succeeds(s.t)
}

// apply runs kubectl apply on manifests.
func (s *shell) apply(manifests string, flags ...string) {
	s.t.Helper()
	s.tryApply(manifests, flags...).succeeds(s.t)
}

func (s *shell) tryAtoll(args ...string) result {
	return run(theRig.Atoll(s.t.Context(), s.kubeconfig, args...))
}

func (s *shell) tryKubectl(args ...string) result {
	return run(theRig.Kubectl(s.t.Context(), s.kubeconfig, args...))
}

func (s *shell) tryApply(manifests string, flags ...string) result {
	cmd := theRig.Kubectl(s.t.Context(), s.kubeconfig, append([]string{"apply", "-f", "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(manifests)
	return run(cmd)
}

// await runs kubectl until it succeeds and prints want.
func (s *shell) await(want string, args ...string) {
	s.t.Helper()
	eventually(s.t, func() error {
		r := s.tryKubectl(args...)
		if r.err != nil || strings.TrimSpace(r.stdout) != want {
			return fmt.Errorf("want %q from %s", want, r)
		}
		return nil
	})
}

// awaitGone waits until "kubectl get" with args finds nothing.
func (s *shell) awaitGone(args ...string) {
	s.t.Helper()
	s.await("", append([]string{"get", "--ignore-not-found", "-o", "name"}, args...)...)
}

// config returns the shell's client configuration.
func (s *shell) config() *rest.Config {
	s.t.Helper()
	config, err := rig.Config(s.kubeconfig)
	must(s.t, err)
	return config
}

// client returns a client with the shell's configuration.
func (s *shell) client() kubernetes.Interface {
	s.t.Helper()
	client, err := kubernetes.NewForConfig(s.config())
	must(s.t, err)
	return client
}

func run(cmd *exec.Cmd) result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	command := filepath.Base(cmd.Path) + " " + strings.Join(cmd.Args[1:], " ")
	return result{command: command, stdout: stdout.String(), stderr: stderr.String(), err: err}
}

func (r result) String() string {
	return fmt.Sprintf("%s (error: %v)\nstdout:\n%s\nstderr:\n%s", r.command, r.err, r.stdout, r.stderr)
}

// succeeds checks that the command exited with 0, and returns its stdout, trimmed.
func (r result) succeeds(t *testing.T) string {
	t.Helper()
	if r.err != nil {
		t.Fatalf("want success from %s", r)
	}
	return strings.TrimSpace(r.stdout)
}

// fails checks that the command failed, and said each of phrases on stderr.
func (r result) fails(t *testing.T, phrases ...string) {
	t.Helper()
	if r.err == nil {
		t.Fatalf("want failure from %s", r)
	}
	contains(t, r.stderr, phrases...)
}

// contains checks that text holds each of phrases.
func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}

// equal checks that got is want.
func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

// eventually waits until check returns nil, and fails with its last error if it never does.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.After(patience)
	for {
		err := check()
		if err == nil {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("still not so after %s: %v", patience, err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}
