package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// ongoing is a command that runs until the test ends, and whose output can be read meanwhile.
type ongoing struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string
	ended  chan struct{}
}

func startOngoing(t *testing.T, cmd *exec.Cmd) *ongoing {
	t.Helper()
	o := &ongoing{t: t, cmd: cmd, output: filepath.Join(t.TempDir(), "output"), ended: make(chan struct{})}
	file, err := os.Create(o.output)
	must(t, err)
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	must(t, cmd.Start())
	go func() {
		defer close(o.ended)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() { <-o.ended })
	return o
}

func (s *shell) startKubectl(args ...string) *ongoing {
	return startOngoing(s.t, theRig.Kubectl(s.t.Context(), s.kubeconfig, args...))
}

func (s *shell) startAtoll(args ...string) *ongoing {
	return startOngoing(s.t, theRig.Atoll(s.t.Context(), s.kubeconfig, args...))
}

// says waits until the command has written a phrase, and returns all that it has.
func (o *ongoing) says(phrase string) (output string) {
	o.t.Helper()
	eventually(o.t, func() error {
		content, err := os.ReadFile(o.output)
		if output = string(content); err == nil && !strings.Contains(output, phrase) {
			return fmt.Errorf("want %q from %s, which has written:\n%s", phrase, o.cmd.Args[1:], output)
		}
		return err
	})
	return output
}

// ends waits until the command has ended, and returns its exit code.
func (o *ongoing) ends() int {
	o.t.Helper()
	eventually(o.t, func() error {
		select {
		case <-o.ended:
			return nil
		default:
			return fmt.Errorf("%s is still running", o.cmd.Args[1:])
		}
	})
	return o.cmd.ProcessState.ExitCode()
}
