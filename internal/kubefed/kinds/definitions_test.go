package kinds_test

import (
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

func TestEveryDefinitionIsOneThatKubernetesWouldAccept(t *testing.T) {
	all := append(kinds.FixedDefinitions(), kinds.DNSEndpointDefinition())
	for _, federated := range kinds.Defaults() {
		all = append(all, federated.Definitions()...)
	}
	seen := map[string]bool{}
	for _, definition := range all {
		if seen[definition.Name] || seen[string(definition.UID)] {
			t.Errorf("%s is defined twice", definition.Name)
		}
		seen[definition.Name], seen[string(definition.UID)] = true, true
		var internal apiextensions.CustomResourceDefinition
		if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(definition.DeepCopy(), &internal, nil); err != nil {
			t.Fatal(err)
		}
		internal.Status.StoredVersions = []string{definition.Spec.Versions[0].Name}
		for _, problem := range validation.ValidateCustomResourceDefinition(t.Context(), &internal) {
			if !strings.Contains(problem.Field, apiextensionsv1.KubeAPIApprovedAnnotation) {
				t.Errorf("%s: %v", definition.Name, problem)
			}
		}
	}
	for _, name := range []string{
		"federatedingresses.types.kubefed.io", "federatedclusterroles.types.kubefed.io",
		"federatedserviceaccountplacements.core.federation.k8s.io", "federatedjoboverrides.core.federation.k8s.io",
	} {
		if !seen[name] {
			t.Errorf("%s is not defined", name)
		}
	}
}
