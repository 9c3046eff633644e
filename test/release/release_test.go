//go:build release

package release

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const module = "github.com/atoll-dev/atoll"

func TestEveryFileHasItsChecksum(t *testing.T) {
	sums := string(read(t, dist(t, "checksums.txt")))
	for _, pattern := range []string{"*.tar.gz", "*.deb", "*_image.tar"} {
		for _, file := range glob(t, pattern) {
			contains(t, sums, fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, file)), filepath.Base(file)))
		}
	}
}

func TestThereIsAnArchiveForEachTarget(t *testing.T) {
	for _, target := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		system, processor, _ := strings.Cut(target, "_")
		built := output(t, exec.Command("go", "version", "-m", unpack(t, glob(t, "*_"+target+".tar.gz")[0])+"/atoll"))
		contains(t, built, "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0")
	}
}

func TestTheArchivesProgramKnowsItselfAndRunsTheDemo(t *testing.T) {
	program := unpack(t, glob(t, "*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")[0]) + "/atoll"
	built := metadata(t)
	contains(t, output(t, exec.Command(program, "version")), "atoll v"+built.Version+" ", "commit "+built.Commit)
	runDemo(t, program)
}

func TestGoInstallFromGitRunsTheDemo(t *testing.T) {
	checkout, bin, commit := filepath.Dir(dist(t, "")), t.TempDir(), metadata(t).Commit
	cache := strings.TrimSpace(output(t, exec.Command("go", "env", "GOMODCACHE")))
	install := exec.Command("go", "install", module+"/cmd/atoll@"+commit)
	// The module comes from this checkout, and its dependencies from the module cache.
	install.Dir, install.Env = bin, append(os.Environ(), "GOBIN="+bin, "GOPROXY=file://"+cache+"/cache/download", "GONOPROXY="+module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	output(t, install)
	program := filepath.Join(bin, "atoll")
	if version := output(t, exec.Command(program, "version")); !strings.Contains(version, "atoll v"+metadata(t).Version+" ") {
		contains(t, version, "commit "+commit[:12])
	}
	runDemo(t, program)
}

func TestTheDebianPackageHasTheProgramItsPluginAndItsUnit(t *testing.T) {
	for _, file := range glob(t, "*.deb") {
		contains(t, output(t, exec.Command("dpkg-deb", "--contents", file)),
			"./usr/bin/atoll\n", "./usr/bin/kubectl-atoll -> /usr/bin/atoll", "./lib/systemd/system/atoll.service")
		contains(t, output(t, exec.Command("dpkg-deb", "--info", file, "conffiles")), "/etc/default/atoll")
	}
}

// manifest is as much of an OCI index, manifest or descriptor as leads to the layers.
type manifest struct {
	Digest            string
	Annotations       map[string]string
	Platform          struct{ Architecture string }
	Manifests, Layers []manifest
}

func TestTheImageHoldsEachLinuxArchivesProgram(t *testing.T) {
	layout := unpack(t, glob(t, "*_image.tar")[0])
	blob := func(m manifest) string { return filepath.Join(layout, "blobs", strings.Replace(m.Digest, ":", "/", 1)) }
	named := decode[manifest](t, layout+"/index.json").Manifests[0]
	contains(t, named.Annotations["org.opencontainers.image.ref.name"], "/atoll:v"+metadata(t).Version)
	images := decode[manifest](t, blob(named)).Manifests
	if archives := glob(t, "*_linux_*.tar.gz"); len(images) != len(archives) {
		t.Fatalf("there are %d images for %v", len(images), archives)
	}
	for _, image := range images {
		files := unpack(t, blob(decode[manifest](t, blob(image)).Layers[0]))
		archived := unpack(t, glob(t, "*_linux_"+image.Platform.Architecture+".tar.gz")[0])
		output(t, exec.Command("cmp", files+"/usr/bin/atoll", archived+"/atoll"))
		contains(t, string(read(t, files+"/etc/ssl/certs/ca-certificates.crt")), "BEGIN CERTIFICATE")
	}
}

// runDemo runs it to its end, far from the checkout.
func runDemo(t *testing.T, program string) {
	t.Helper()
	demo := exec.CommandContext(t.Context(), program, "demo")
	demo.Dir, demo.Stderr = t.TempDir(), t.Output()
	demo.Env = []string{"HOME=" + demo.Dir, "TMPDIR=" + demo.Dir}
	stdout, err := demo.StdoutPipe()
	must(t, err)
	must(t, demo.Start())
	var said string
	for lines := bufio.NewScanner(stdout); !strings.Contains(said, "Ctrl-C") && lines.Scan(); {
		said += lines.Text() + "\n"
	}
	contains(t, said, "delivered and ready", "halted", "Ctrl-C")
	must(t, demo.Process.Signal(os.Interrupt))
	must(t, demo.Wait())
}

func dist(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "dist", name))
	must(t, err)
	return path
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(dist(t, pattern))
	if err != nil || len(files) == 0 {
		t.Fatalf("dist/ has no %s (%v); run packaging/release", pattern, err)
	}
	return files
}

func metadata(t *testing.T) struct{ Version, Commit string } {
	return decode[struct{ Version, Commit string }](t, dist(t, "metadata.json"))
}

func unpack(t *testing.T, archive string) string {
	dir := t.TempDir()
	output(t, exec.Command("tar", "-xf", archive, "-C", dir))
	return dir
}

func decode[T any](t *testing.T, path string) (value T) {
	must(t, json.Unmarshal(read(t, path), &value))
	return value
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, printed)
	}
	return string(printed)
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
