// Command image puts the Linux binaries that GoReleaser has built into one OCI archive, and adds that to the
// checksums. The image has no base, so making it needs neither a container engine nor a registry.
package main

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

// repository is where agents and the chart look for the image.
const repository = "ghcr.io/atoll-dev/atoll"

// release is GoReleaser's metadata.json.
type release struct {
	Version, Commit string
	Date            time.Time
}

// artifact is an entry of its artifacts.json.
type artifact struct {
	Type, Path, Goos, Goarch string
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: image CHECKOUT")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(checkout string) error {
	if err := os.Chdir(checkout); err != nil {
		return err
	}
	var r release
	var artifacts []artifact
	if err := errors.Join(readJSON("dist/metadata.json", &r), readJSON("dist/artifacts.json", &artifacts)); err != nil {
		return err
	}
	var images []mutate.IndexAddendum
	for _, a := range artifacts {
		if a.Type != "Binary" || a.Goos != "linux" {
			continue
		}
		image, err := imageOf(a, r)
		if err != nil {
			return fmt.Errorf("%s: %w", a.Path, err)
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: a.Goos, Architecture: a.Goarch}}})
	}
	if len(images) == 0 {
		return errors.New("dist/ has no binary for Linux")
	}
	name := "atoll_" + r.Version + "_image.tar"
	sum, err := writeArchive(filepath.Join("dist", name), mutate.AppendManifests(empty.Index, images...), repository+":v"+r.Version)
	if err != nil {
		return err
	}
	checksums, err := os.OpenFile("dist/checksums.txt", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(checksums, "%x  %s\n", sum, name)
	fmt.Println("wrote dist/" + name)
	return errors.Join(err, checksums.Close())
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

// writeArchive writes an OCI layout as a tar file, and returns its SHA-256.
func writeArchive(path string, index v1.ImageIndex, reference string) ([]byte, error) {
	dir, err := os.MkdirTemp("dist", "layout-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return nil, err
	}
	// Podman and skopeo read the first name, and Docker and containerd the second.
	names := map[string]string{"org.opencontainers.image.ref.name": reference, "io.containerd.image.name": reference}
	if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	archive := tar.NewWriter(io.MultiWriter(file, sum))
	err = errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close())
	return sum.Sum(nil), err
}
