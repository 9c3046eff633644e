package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTheTutorialsCommandsPrintWhatItShows(t *testing.T) {
	t.Parallel()
	reader := newReader(t)
	blocks := codeBlocks(t, "docs/tutorial.md", "console")
	for _, block := range blocks {
		for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step+"\n", "\n")
			if strings.HasSuffix(command, "<<EOF") {
				document, rest, _ := strings.Cut(shown, "\nEOF\n")
				command, shown = command+"\n"+document+"\nEOF", rest
			}
			reader.types(command, shown)
		}
	}
	contains(t, strings.Join(blocks, ""), "atoll serve", "atoll doctor")
}

func TestTheReadmesCommandsDeliverTheExample(t *testing.T) {
	t.Parallel()
	reader, clusters := newReader(t), newWorkspace(t)
	must(t, os.Symlink(filepath.Join(theRig.Programs.Module, "examples"), filepath.Join(reader.dir, "examples")))
	eu, us := clusters.child("eu-1"), clusters.child("us-1")
	must(t, os.Symlink(eu.kubeconfig, filepath.Join(reader.dir, "eu-1.yaml")))
	must(t, os.Symlink(us.kubeconfig, filepath.Join(reader.dir, "us-1.yaml")))

	// The rig has built this package, the demo has a test of its own, and the last is what runs now.
	elsewhere := []string{"go install ./cmd/atoll", "go run ./cmd/atoll demo", "go test -timeout 80m ./..."}
	for line := range strings.Lines(strings.Join(codeBlocks(t, "README.md", "sh"), "")) {
		command, _, _ := strings.Cut(line, " #")
		if command = strings.TrimSpace(command); command != "" && !slices.Contains(elsewhere, command) {
			// The default port may be taken.
			reader.types(strings.Replace(command, "atoll serve", "atoll serve --listen 127.0.0.1:0", 1), "")
		}
	}
	for _, member := range []*shell{eu, us} {
		equal(t, "the example on a member", member.kubectl("get", "deployments", "-n", "shop", "-o", "name"), "deployment.apps/web")
	}
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	must(t, theRig.Programs.TouchSources())
	written := readFile(t, filepath.Join(theRig.Programs.Module, "docs/reference/cli.md"))
	if (&shell{t: t}).atoll("reference") != strings.TrimSpace(written) {
		t.Error(`docs/reference/cli.md is stale; run "go generate ./cmd/atoll"`)
	}
}

// codeBlocks returns the content of a page's blocks in one language.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	text := readFile(t, filepath.Join(theRig.Programs.Module, page))
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// reader follows a page in one shell, in an empty directory, with atoll and kubectl on the PATH.
type reader struct {
	t        *testing.T
	dir      string
	keyboard io.Writer
	screen   *os.File
	lines    *bufio.Scanner
}

func newReader(t *testing.T) *reader {
	t.Helper()
	must(t, theRig.Programs.TouchSources())
	r := &reader{t: t, dir: t.TempDir()}
	bash := exec.Command("bash")
	bash.Dir, bash.SysProcAttr = r.dir, &syscall.SysProcAttr{Setpgid: true}
	bash.Env = append(theRig.Env(""), "PATH="+linkPrograms(t, "atoll")+":"+os.Getenv("PATH"))
	screen, toScreen, err := os.Pipe()
	must(t, err)
	defer toScreen.Close()
	bash.Stdout, bash.Stderr = toScreen, toScreen
	r.screen, r.lines = screen, bufio.NewScanner(screen)
	r.keyboard, err = bash.StdinPipe()
	must(t, err)
	must(t, bash.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL)
		// Each process of the group holds the pipe until it has ended.
		_ = screen.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, screen)
		_, _ = bash.Wait(), screen.Close()
	})
	// If the tests are killed, the shell's input ends, and this ends its jobs.
	r.types("trap 'kill 0' EXIT", "")
	return r
}

// linkPrograms returns a directory with kubectl, and with atoll under some names.
func linkPrograms(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Symlink(theRig.Programs.Kubectl, filepath.Join(dir, "kubectl")))
	for _, name := range names {
		must(t, os.Symlink(theRig.Programs.Atoll, filepath.Join(dir, name)))
	}
	return dir
}

// types runs a command, and checks that it prints the lines that are shown, in their order. It must fail
// if one of them is an error, and else succeed. A job in the background is waited for until it prints something.
func (r *reader) types(command, shown string) {
	r.t.Helper()
	typed := command
	if job, background := strings.CutSuffix(command, " &"); background {
		typed = fmt.Sprintf("%s > %q &\nuntil [ -s %[2]q ] || ! kill -0 $!; do sleep 0.1; done; grep . %[2]q", job, filepath.Join(r.t.TempDir(), "output"))
	}
	const mark = "exit status: "
	_, err := fmt.Fprintf(r.keyboard, "{ %s\n} < /dev/null\necho \"%s$?\"\n", typed, mark)
	must(r.t, err)
	must(r.t, r.screen.SetReadDeadline(time.Now().Add(2*patience)))
	var printed string
	for r.lines.Scan() && !strings.HasPrefix(r.lines.Text(), mark) {
		printed += strings.Join(strings.Fields(r.lines.Text()), " ") + "\n"
	}
	if succeeded := r.lines.Text() == mark+"0"; r.lines.Err() != nil || succeeded == strings.Contains(shown, "error: ") {
		r.t.Fatalf("$ %s\n%s%s (%v)", command, printed, r.lines.Text(), r.lines.Err())
	}
	pattern := "(?m)"
	for line := range strings.Lines(shown) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			pattern += "^" + strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*") + "$(?s:.*)"
		}
	}
	if !regexp.MustCompile(pattern).MatchString(printed) {
		r.t.Fatalf("$ %s\nis shown to print:\n%s\nbut prints:\n%s", command, shown, printed)
	}
}
