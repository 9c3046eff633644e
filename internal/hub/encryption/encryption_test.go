package encryption

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/storage/value"

	"github.com/atoll-dev/atoll/internal/store"
)

func TestSecretsAreUnderTheHubsKeyUnlessAConfigurationNamesThem(t *testing.T) {
	const theirs = "k8s:enc:aescbc:v1:ours:"
	for named, want := range map[string]struct{ secret, configMap string }{
		"":           {ownPrefix, "text"},
		"configmaps": {ownPrefix, theirs},
		"secrets":    {theirs, "text"},
		"*.":         {theirs, theirs},
		"*.*":        {theirs, theirs},
	} {
		var file string
		if named != "" {
			file = filepath.Join(t.TempDir(), "config")
			config := "---\n" + `{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration, resources: [{resources: ["` + named +
				`"], providers: [{aescbc: {keys: [{name: ours, secret: AAAAAAAAAAAAAAAAAAAAAA==}]}}]}]}`
			if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		transformerOf, err := Load(t.Context(), [32]byte{1}, file)
		if err != nil {
			t.Fatal(err)
		}
		prefixes := map[store.Resource]string{{Name: "configmaps"}: want.configMap}
		for _, resource := range likeSecrets {
			prefixes[resource] = want.secret
		}
		for resource, prefix := range prefixes {
			stored, err := transformerOf(resource).TransformToStorage(t.Context(), []byte("text"), value.DefaultContext("key"))
			if err != nil || !strings.HasPrefix(string(stored), prefix) {
				t.Errorf("with %q named, %s are stored as %q (%v), want %q first", named, resource.Name, stored, err, prefix)
			}
			if read, _, err := transformerOf(resource).TransformFromStorage(t.Context(), stored, value.DefaultContext("key")); string(read) != "text" {
				t.Errorf("with %q named, %s are read as %q (%v)", named, resource.Name, read, err)
			}
		}
	}
}
