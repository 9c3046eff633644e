// Package rig runs the real programs for tests and benchmarks: the atoll binary, and etcd,
// kube-apiserver, kube-controller-manager and kubectl at the versions that go.mod pins.
//
// It needs only Go. Everything listens on loopback, keeps its files in one temporary directory, and
// ends with the Rig, or on Linux with the process that started it.
package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// Rig starts servers and runs commands. It is safe for concurrent use.
type Rig struct {
	Programs Programs
	// Dir holds the servers' data and logs.
	Dir string
	// MoreEnv is added to the environment of every program. It must be set before any starts.
	MoreEnv []string

	mu      sync.Mutex
	ports   map[int]bool
	servers []*Server
}

// New builds the programs, which takes minutes if Go's build cache is cold.
func New(ctx context.Context) (*Rig, error) {
	programs, err := build(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "atoll-rig-")
	if err != nil {
		return nil, err
	}
	return &Rig{Programs: programs, Dir: dir, ports: map[int]bool{}}, nil
}

// Close ends every server and removes its files.
func (r *Rig) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, server := range slices.Backward(r.servers) {
		server.Kill()
	}
	return os.RemoveAll(r.Dir)
}

// Atoll returns an atoll command that uses kubeconfig.
func (r *Rig) Atoll(ctx context.Context, kubeconfig string, args ...string) *exec.Cmd {
	return r.Command(ctx, r.Programs.Atoll, kubeconfig, args...)
}

// Kubectl returns a kubectl command that uses kubeconfig.
func (r *Rig) Kubectl(ctx context.Context, kubeconfig string, args ...string) *exec.Cmd {
	return r.Command(ctx, r.Programs.Kubectl, kubeconfig, args...)
}

// Command returns a command for any program that uses kubeconfig.
func (r *Rig) Command(ctx context.Context, program, kubeconfig string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = r.Env(kubeconfig)
	cmd.SysProcAttr = dieWithParent()
	return cmd
}

// Env returns the whole environment of a program that uses kubeconfig. Nothing of the user's own
// configuration, credentials or proxies is in it.
func (r *Rig) Env(kubeconfig string) []string {
	return append([]string{"KUBECONFIG=" + kubeconfig, "HOME=" + r.Dir, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}, r.MoreEnv...)
}

// FreeAddress returns a loopback host:port on which nothing listens. The port lies below the range that
// outgoing connections use, so that it stays free while its server restarts.
func (r *Rig) FreeAddress(ctx context.Context) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for range 100 {
		port := 12000 + rand.IntN(20000)
		if r.ports[port] {
			continue
		}
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address); err == nil {
			r.ports[port] = true
			return address, listener.Close()
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}

// newDir makes a directory for one hub or member.
func (r *Rig) newDir(name string) (string, error) {
	dir, err := os.MkdirTemp(r.Dir, filepath.Base(name)+"-")
	if err != nil {
		return "", fmt.Errorf("starting %s: %w", name, err)
	}
	return dir, nil
}
