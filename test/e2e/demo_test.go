package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheDemosCommandsWorkAndCtrlCLeavesNothing(t *testing.T) {
	t.Parallel()
	temp := t.TempDir()
	demo := theRig.Atoll(t.Context(), "", "demo")
	demo.Env = append(demo.Env, "TMPDIR="+temp)
	stdout, err := demo.StdoutPipe()
	must(t, err)
	demo.Stderr = t.Output()
	must(t, demo.Start())

	var said string
	var commands []string
	for lines := bufio.NewScanner(stdout); !strings.Contains(said, "Ctrl-C") && lines.Scan(); {
		said += lines.Text() + "\n"
		if word, _, _ := strings.Cut(strings.TrimSpace(lines.Text()), " "); word == "export" || word == "atoll" || word == "kubectl" {
			commands = append(commands, lines.Text())
		}
	}
	contains(t, said, "placement shop/shop: delivered and ready", "eu-1      4/4", "eu-2      4/4", "us-1      4/4", "workspaces standing in as members", "are simulated")
	contains(t, words(said), "canary 1/1 1/1 done eu-1 europe 1/1 1/1 done eu-2 (rest) 1/1 1/1 done us-1",
		"ahead of the fleet", "canary 1/1 0/1 halted eu-1 europe 0/1 0/1 waiting eu-2 (rest) 0/1 0/1 waiting us-1")

	contains(t, said, "/console/link#")

	bin := t.TempDir()
	must(t, os.Symlink(theRig.Programs.Kubectl, filepath.Join(bin, "kubectl")))
	pasted := exec.CommandContext(t.Context(), "sh", "-e", "-c", strings.Join(commands, "\n"))
	pasted.Env = append(theRig.Env(""), "PATH="+bin)
	contains(t, run(pasted).succeeds(t), "is delivered to 3 clusters", "simulated-2", "has passed every stage", "eu-1, eu-2   4/4")

	must(t, demo.Process.Signal(os.Interrupt))
	must(t, demo.Wait())
	left, err := os.ReadDir(temp)
	must(t, err)
	equal(t, "the files left", len(left), 0)
}
