package e2e

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/atoll-dev/atoll/test/rig"
)

// recorded is what must outlast any upgrade, of each object in a list.
type recorded struct {
	Items []struct {
		Metadata   struct{ Name, UID, CreationTimestamp string }
		Spec, Data any
	}
}

// The files are made by test/fixture, one for each format, and are never made again.
func TestTheDataOfEveryFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for format := 1; format <= 2; format++ {
		fixture := t.TempDir()
		zipped, err := zip.OpenReader(fmt.Sprintf("testdata/formats/%d.zip", format))
		must(t, err)
		must(t, os.CopyFS(fixture, zipped))
		must(t, zipped.Close())
		objects := filepath.Join(fixture, "objects.json")
		opens := func(prepare func(dir string) error) {
			hub := ownHub(t, rig.HubOptions{Prepare: prepare})
			defer hub.Kill()
			var want, got recorded
			must(t, json.Unmarshal([]byte(readFile(t, objects)), &want))
			must(t, json.Unmarshal([]byte(inWorkspace(t, hub, "root:shop", "").kubectl("get", "-f", objects, "-o", "json")), &got))
			for i, object := range want.Items {
				// A later release may add a default, and a Workspace's URL follows the hub's address.
				if spec, ok := object.Spec.(map[string]any); ok {
					delete(spec, "URL")
				}
				if !equality.Semantic.DeepDerivative(object, got.Items[i]) {
					t.Errorf("format %d:\ngot  %v\nwant %v", format, got.Items[i], object)
				}
			}
			contains(t, inWorkspace(t, hub, "root:shop", strings.TrimSpace(readFile(t, filepath.Join(fixture, "token")))).kubectl("auth", "whoami"), "default:default")
			inWorkspace(t, hub, "root:shop:inner", "").kubectl("create", "configmap", "new")
			equal(t, "the format afterwards, which needs a fixture", readFile(t, filepath.Join(hub.DataDir, "format")), "2\n")
		}
		opens(func(dir string) error { return os.CopyFS(dir, os.DirFS(fixture)) })
		if format > 1 {
			opens(func(dir string) error {
				return run(theRig.Atoll(t.Context(), "", "restore", filepath.Join(fixture, "backup"), "--data-dir", dir)).err
			})
		}
	}
}
