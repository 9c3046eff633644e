package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/text/encoding/unicode"
)

// smallFleet returns a workspace that has delivered the ConfigMap default/note to its member near, which is a workspace too.
func smallFleet(t *testing.T) (team, near *shell) {
	t.Helper()
	team = newWorkspace(t)
	near = team.child("near")
	team.atoll("cluster", "join", "near", "--member-kubeconfig", near.kubeconfig)
	team.apply(`{apiVersion: v1, kind: List, items: [
		{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: old}},
		{apiVersion: fleet.atoll.dev/v1alpha1, kind: Placement, metadata: {name: notes}, spec: {clusters: {}}}]}`)
	team.atoll("status", "--wait")
	return team, near
}

// atTerminal runs atoll on a terminal at which some keys have been pressed, and returns what is on that as stdout.
func (s *shell) atTerminal(keys string, env []string, args ...string) result {
	s.t.Helper()
	cmd := theRig.Atoll(s.t.Context(), s.kubeconfig, args...)
	cmd.Env = append(cmd.Env, env...)
	terminal, err := pty.Start(cmd)
	must(s.t, err)
	defer terminal.Close()
	_, err = io.WriteString(terminal, keys)
	must(s.t, err)
	screen, _ := io.ReadAll(terminal) // On Linux a terminal's end is an error.
	return result{command: "atoll " + strings.Join(args, " "), stdout: string(screen), stderr: string(screen), err: cmd.Wait()}
}

func TestTheCommandLineMeetsAKubectlUser(t *testing.T) {
	t.Parallel()
	team, _ := smallFleet(t)

	t.Run("completion offers live names", func(t *testing.T) {
		sh := &shell{t: t, kubeconfig: team.kubeconfig}
		for typed, want := range map[string]string{
			"cluster drain ":                   "near :4",
			"get pods --clusters n":            "near :4",
			"workspace use n":                  "near :4",
			"workspace use " + team.path + ":": team.path + ":near :4",
			"rollout undo ":                    "notes :4",
			"status -n kube-system ":           ":4",
			"status -n kube-s":                 "kube-system :4",
			"why configm":                      "configmaps/ :6",
			"why cm/n":                         "cm/note :4",
			"workspace create a --type u":      "universal :4",
			"workspace export near ":           ":0",
			"version -o j":                     "json :4",
		} {
			equal(t, "after "+typed, words(sh.atoll(append([]string{"__complete"}, strings.Split(typed, " ")...)...)), want)
		}
		equal(t, "without a hub", (&shell{t: t}).atoll("__complete", "status", ""), ":4")
	})

	t.Run("views print as objects", func(t *testing.T) {
		sh := &shell{t: t, kubeconfig: team.kubeconfig}
		equal(t, "why", sh.atoll("why", "cm/note", "-o", "jsonpath={.clusters[0].state}"), "Delivered")
		contains(t, sh.atoll("version", "-o", "yaml"), "kubernetes: v1.")
		sh.tryAtoll("status", "-o", "table").fails(t, `-o takes wide, json, yaml, name`)
	})

	t.Run("errors say what to do", func(t *testing.T) {
		sh := &shell{t: t, kubeconfig: team.kubeconfig}
		sh.tryAtoll("cluster", "pause", "far").fails(t, `"far" not found`, `"atoll cluster list" shows`)
		sh.tryAtoll("workspace", "create", "near").fails(t, "already exists", "choose another name")
		sh.tryAtoll("api", "export", "a").fails(t, `"filename" not set`, "usage: atoll api export NAME -f FILE")
		sh.tryAtoll("restore").fails(t, "usage: atoll restore FILE")
		inWorkspace(t, team.hub, "root", "").as(outsider).tryAtoll("cluster", "list").fails(t, "cannot list", "kubectl auth can-i")
	})

	t.Run("only a terminal gets colour", func(t *testing.T) {
		sh := &shell{t: t, kubeconfig: team.kubeconfig}
		contains(t, sh.atTerminal("", nil, "cluster", "list").succeeds(t), "\x1b[32mReady\x1b[0m")
		for _, plain := range []result{
			sh.tryAtoll("cluster", "list"), sh.atTerminal("", []string{"NO_COLOR=1"}, "cluster", "list"), sh.atTerminal("", nil, "cluster", "list", "-o", "yaml"),
		} {
			if printed := plain.succeeds(t); strings.Contains(printed, "\x1b") || !strings.Contains(printed, "Ready") {
				t.Errorf("want Ready, and no colour, from %s", plain)
			}
		}
	})

	t.Run("it is a plugin", func(t *testing.T) {
		bin := linkPrograms(t, "kubectl-atoll", "kubectl_complete-atoll")
		kubectl := func(args ...string) result {
			cmd := exec.CommandContext(t.Context(), theRig.Programs.Kubectl, args...)
			cmd.Env = append(theRig.Env(team.kubeconfig), "PATH="+bin)
			return run(cmd)
		}
		equal(t, "the clusters", kubectl("atoll", "cluster", "list", "-o", "name").succeeds(t), "cluster.fleet.atoll.dev/near")
		contains(t, kubectl("atoll", "why", "--help").succeeds(t), "kubectl atoll why KIND/NAME", "kubectl atoll why configmap/web")
		kubectl("atoll", "cluster", "pause", "far").fails(t, `"kubectl atoll cluster list"`)
		contains(t, kubectl("__complete", "atoll", "cluster", "pause", "").succeeds(t), "near\n")
	})

	t.Run("files read alike however they were saved", func(t *testing.T) {
		sh := &shell{t: t, kubeconfig: team.kubeconfig}
		const clean = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: note\ndata:\n  text: |\n    café\n"
		const asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}, "data": {"text": "café\n"}}`
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		must(t, err)
		diff := func(name, content string) result {
			path := filepath.Join(t.TempDir(), name)
			must(t, os.WriteFile(path, []byte(content), 0o600))
			return sh.tryAtoll("diff", "-f", path, "-o", "jsonpath={.changes[*].after.data}")
		}
		for name, content := range map[string]string{
			"clean.yaml": clean, "bom.yaml": "\ufeff" + clean, "crlf.yaml": windows, "utf16.yaml": wide, "object.json": asJSON,
			"empty.yaml": "---\n# nothing\n---\n" + clean + "---\n", "list.json": `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + `]}`,
		} {
			equal(t, name, diff(name, content).succeeds(t), `{"text":"café\n"}`)
		}
		diff("tabs.yaml", strings.ReplaceAll(clean, "  ", "\t")).fails(t, "tabs.yaml", "line 4")
		diff("typo.yaml", strings.Replace(clean, "ConfigMap", "ConfigMop", 1)).fails(t, "typo.yaml", "ConfigMop")
		diff("blank.yaml", "# nothing\n").fails(t, "blank.yaml")
	})
}

func TestAPersonIsAskedBeforeAnythingIsDestroyedAndAScriptIsNot(t *testing.T) {
	t.Parallel()
	team, near := smallFleet(t)
	kept := filepath.Join(t.TempDir(), "kept")
	must(t, os.WriteFile(kept, []byte("kept"), 0o600))
	for _, args := range [][]string{
		{"cluster", "drain", "near"}, {"cluster", "unjoin", "near", "--delete-workloads"}, {"workspace", "delete", "near"}, {"workspace", "export", ".", kept},
	} {
		team.atTerminal("\n", nil, args...).fails(t, "[y/N]", "nothing was changed")
	}
	equal(t, "the file", readFile(t, kept), "kept")
	equal(t, "the taints", team.kubectl("get", "cluster/near", "-o", "jsonpath={.spec.taints}"), "")
	near.kubectl("get", "configmap/note")

	team.atTerminal("y\n", nil, "cluster", "drain", "near").succeeds(t)
	near.awaitGone("configmap/note")
	team.atTerminal("", nil, "cluster", "unjoin", "near", "--yes").succeeds(t)
	team.atoll("workspace", "delete", "near")
}

func TestAWatchShowsEachChangeUntilItIsInterrupted(t *testing.T) {
	t.Parallel()
	sh := newWorkspace(t)
	sh.child("first")
	watch := theRig.Atoll(t.Context(), sh.kubeconfig, "workspace", "list", "--watch")
	stdout, err := watch.StdoutPipe()
	must(t, err)
	var stderr bytes.Buffer
	watch.Stderr = &stderr
	must(t, watch.Start())
	lines := bufio.NewScanner(stdout)
	awaitRow := func(name string) {
		for !strings.HasPrefix(lines.Text(), name+" ") {
			if !lines.Scan() {
				t.Fatalf("the watch ended (%v) before it showed %s: %s", watch.Wait(), name, &stderr)
			}
		}
	}
	awaitRow("first")
	sh.child("second")
	awaitRow("second")
	must(t, watch.Process.Signal(os.Interrupt))
	must(t, watch.Wait())
}

func TestTheDoctorNamesWhatIsWrongAndPassesNothingUnseen(t *testing.T) {
	t.Parallel()
	team, near := smallFleet(t)
	contains(t, words(team.atoll("doctor")), "ok hub it is ready", "ok hub's storage it has room", "the hub knows you as atoll-admin",
		"ok cluster near it answers through the hub", "ok placement default/notes it is delivered and ready")

	team.kubectl("create", "rolebinding", "enter", "--clusterrole=view", "--user="+developer)
	contains(t, words(team.as(developer).atoll("doctor")), "unknown hub's storage", "unknown clusters you have no right")
	team.as(outsider).tryAtoll("doctor").fails(t, "found trouble")

	team.atoll("cluster", "pause", "near")
	eventually(t, func() error {
		return lacks(words(team.atoll("doctor")), "warning cluster near it is paused", `to do: run "atoll cluster resume near"`)
	})

	near.kubectl("delete", "serviceaccounts", "--all", "-n", "kube-system")
	eventually(t, func() error {
		return lacks(words(team.tryAtoll("doctor").stdout), "trouble cluster near", "atoll cluster join")
	})
	near.apply(`{apiVersion: apis.kcp.io/v1alpha2, kind: APIBinding, metadata: {name: lost}, spec: {reference: {export: {name: missing}}}}`)
	eventually(t, func() error {
		return lacks(words(team.tryAtoll("doctor", "-R").stdout), "trouble apibinding lost in "+near.path)
	})

	closed, err := theRig.FreeAddress(t.Context())
	must(t, err)
	unreached := team.tryAtoll("doctor", "--server", "https://"+closed, "-o", "jsonpath={.checks[0].finding}")
	unreached.fails(t, "1 of 1 checks found trouble")
	contains(t, unreached.stdout, "cannot reach a hub", "check that the server is running")
}

// lacks returns an error unless text holds each of phrases.
func lacks(text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("want %q in: %s", phrase, text)
		}
	}
	return nil
}
