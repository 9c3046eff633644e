//go:build corpus

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestOperatorsCredentialsRequestsApplyUnchangedAndAreProvisioned(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(os.Getenv("ATOLL_CORPUS"), "credentials")
	passThrough := func(platform string, keys ...string) func(*shell) {
		return func(s *shell) {
			s.apply(documents(
				fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {%s: value}}`, strings.Join(keys, ": value, ")),
				cloudAccountYAML("default", "secretRef: {namespace: default, name: root}, platform: "+platform)))
		}
	}
	for prefix, setUp := range map[string]func(*shell){
		"aws": func(s *shell) { s.setUpAWS() },
		"gcp": func(s *shell) {
			cloud := s.setUpGCP()
			cloud.Do(func() { cloud.Enabled = append(cloud.Enabled, "serviceusage") })
		},
		"azure":     passThrough("Azure", "azure_client_id", "azure_client_secret", "azure_tenant_id", "azure_subscription_id"),
		"openstack": passThrough("OpenStack", "clouds.yaml"),
	} {
		t.Run(prefix, func(t *testing.T) {
			t.Parallel()
			s := newWorkspace(t)
			setUp(s)
			lines := func(path string) []string {
				return strings.Fields(s.kubectl("create", "--dry-run=client", "-f", folder, "-o", "jsonpath="+path+`{"\n"}`))
			}
			var namespaces []string
			for name := range sets.New(lines("{.metadata.namespace} {.spec.secretRef.namespace}")...) {
				namespaces = append(namespaces, `{apiVersion: v1, kind: Namespace, metadata: {name: `+name+`}}`)
			}
			s.apply(documents(namespaces...))
			s.kubectl("apply", "--warnings-as-errors", "-f", folder)

			// Each of the platform's Secrets is provisioned once, and requests for other platforms are ignored.
			wanted, others := sets.New[string](), 0
			for _, line := range lines("{.spec.providerSpec.kind},{.spec.secretRef.namespace}/{.spec.secretRef.name},{.metadata.namespace}/{.metadata.name}") {
				if fields := strings.Split(line, ","); strings.HasPrefix(strings.ToLower(line), prefix) {
					wanted.Insert(fields[1])
				} else {
					others++
				}
			}
			if len(wanted) == 0 || others == 0 {
				t.Fatal("there are too few requests in", folder)
			}
			eventually(t, func() error {
				list := s.tryAtoll("credentials", "list", "-o", "wide")
				got := sets.New[string]()
				for line := range strings.Lines(list.stdout) {
					switch fields := strings.Fields(line); {
					case fields[3] == "Provisioned":
						got.Insert(fields[7])
					case fields[3] != "Ignored" && fields[3] != "STATUS" && !strings.Contains(list.stderr, fields[1]+": the older request"):
						return fmt.Errorf("%s is not served: %s", fields[1], list)
					}
				}
				if !got.Equal(wanted) {
					return fmt.Errorf("want the secrets %v: %s", sets.List(wanted), list)
				}
				return nil
			})
			contains(t, s.atoll("credentials", "plan", "-f", filepath.Join(folder, prefix+"-image-registry.yaml")), "Changes in the cloud: 0.")
		})
	}
}
