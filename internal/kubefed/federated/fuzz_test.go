package federated_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

func FuzzNoTemplateOrOverrideChangesWhatAFederatedObjectIs(f *testing.F) {
	for _, operation := range []string{
		`{"path": "/data/x", "value": "two"}`, `{"path": "/metadata", "value": null}`, `{"op": "remove", "path": "/metadata"}`,
		`{"op": "add", "path": "/kind", "value": "Secret"}`, `{"op": "add", "path": "/data/x/-/0"}`, `{"path": "/"}`,
	} {
		f.Add([]byte(`{"template": {"data": {"x": "one"}}, "overrides": [{"clusterName": "a", "clusterOverrides": [` + operation + `]}]}`))
	}
	configMaps := typeOf("ConfigMap", false)
	f.Fuzz(func(t *testing.T, spec []byte) {
		var object kinds.Federated
		object.Namespace, object.Name = "shop", "web"
		if json.Unmarshal(spec, &object.Spec) != nil {
			return
		}
		got, err := federated.New(configMaps, &object).Render("a", nil)
		if err == nil && (got.GetKind() != "ConfigMap" || got.GetNamespace() != "shop" || got.GetName() != "web") {
			t.Errorf("%s makes %v", spec, got)
		}
	})
}
