//go:build corpus

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/atoll-dev/atoll/test/rig"
)

func TestClusterWideBundlesArriveUnchanged(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(filepath.Dir(realApps(t)), "cluster-wide")
	bundles, err := os.ReadDir(folder)
	must(t, err)
	if len(bundles) == 0 {
		t.Fatal("there is no bundle in", folder)
	}
	// Their webhooks and APIServices have no pods behind them, so they would break a shared member.
	member := ownMember(t, "real", rig.MemberOptions{Controllers: true})
	for _, bundle := range bundles {
		t.Run(bundle.Name(), func(t *testing.T) {
			deliverBundle(t, filepath.Join(folder, bundle.Name()), member)
		})
	}
}

func deliverBundle(t *testing.T, files string, member *rig.Member) {
	workspace := newWorkspace(t)
	workspace.join(member)
	// One bundle expects its namespace, and another its own definitions, to be there already.
	workspace.kubectl("create", "namespace", "monitoring")
	eventually(t, func() error {
		if r := workspace.tryKubectl("apply", "-f", files); r.err != nil {
			return fmt.Errorf("%s", r)
		}
		return nil
	})
	var list unstructured.UnstructuredList
	must(t, json.Unmarshal([]byte(workspace.kubectl("get", "-f", files, "-o", "json")), &list))
	var entries []string
	for _, object := range list.Items {
		entries = append(entries, fmt.Sprintf("{kind: %s, apiGroup: %q, name: %q}", object.GetKind(), object.GroupVersionKind().Group, object.GetName()))
	}
	workspace.apply(clusterPlacementYAML("bundle", "clusters: {}, resources: ["+strings.Join(entries, ", ")+"]"))
	if status := workspace.atoll("status", "--wait"); strings.Contains(status, "is not placed") {
		t.Errorf("nothing of the bundle is left out, but:\n%s", status)
	}
	there := onMember(t, member)
	equal(t, "the objects on the member", there.kubectl("get", "-f", files, "-o", "name"), workspace.kubectl("get", "-f", files, "-o", "name"))
	equal(t, "what applying the bundle again would change", workspace.atoll("diff", "-f", files), "")
}
