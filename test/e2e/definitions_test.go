package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// widgetsYAML defines widgets.example.com, whose spec.size has the given schema.
func widgetsYAML(size string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd], categories: [things]}
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: Size, type: string, jsonPath: .spec.size}]
    schema: &schema
      openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {` + size + `}}}}}
`
}

func widgetYAML(name, size string) string {
	return "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: " + name + "}\nspec: {size: " + size + "}\n"
}

func (s *shell) define(widgets string) {
	s.t.Helper()
	s.apply(widgets)
	s.kubectl("wait", "--for=condition=Established", "crd/widgets.example.com")
}

func TestTwoWorkspacesHoldDifferentSchemasUnderOneName(t *testing.T) {
	t.Parallel()
	numbers, words, twin, none := newWorkspace(t), newWorkspace(t), newWorkspace(t), newWorkspace(t)
	numbers.define(widgetsYAML("type: integer, description: a number"))
	twin.define(widgetsYAML("type: integer, description: a number"))
	words.define(widgetsYAML("type: string, description: a word"))
	numbers.apply(widgetYAML("w", "7"))
	words.apply(widgetYAML("w", "large"))
	numbers.tryApply(widgetYAML("x", "large")).fails(t, "must be of type integer")

	contains(t, words.kubectl("get", "things"), "SIZE", "large")
	equal(t, "the widgets of a workspace with an equal definition", twin.kubectl("get", "wd", "-o", "name"), "")
	none.tryKubectl("get", "widgets").fails(t, "doesn't have a resource type")
	contains(t, numbers.kubectl("explain", "widget.spec.size"), "a number")
	contains(t, words.kubectl("explain", "widget.spec.size", "--output=plaintext-openapiv2"), "a word")
	contains(t, none.kubectl("explain", "deployment.spec.replicas", "--output=plaintext-openapiv2"), "desired pods")
}

// Helm 4 reads discovery straight after it has created a chart's definitions, unless it is given --wait.
func TestDiscoveryShowsADefinitionAsSoonAsItIsCreated(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	api := s.client().Discovery()
	for i := range 20 {
		group := fmt.Sprint("group-", i, ".example.com")
		definition := strings.ReplaceAll(widgetsYAML("type: integer"), "example.com", group)
		must(t, api.RESTClient().Post().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").
			SetHeader("Content-Type", "application/yaml").Body([]byte(definition)).Do(t.Context()).Error())
		_, err := api.ServerResourcesForGroupVersion(group + "/v1")
		must(t, err)
	}
}

func TestDiscoveryAnswersWithoutADefinitionThatGetsNoStatus(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.apply(documents(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-status}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apiextensions.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [customresourcedefinitions/status]}]
  validations: [{expression: "false"}]
`, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-status}
spec: {policyName: no-status, validationActions: [Deny]}
`, widgetsYAML("type: integer")))
	s.tryKubectl("get", "widgets").fails(t, "doesn't have a resource type")
}

func TestANameGoesToTheFirstDefinitionAndThenToTheNext(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.define(widgetsYAML("type: integer"))
	s.apply(strings.NewReplacer("widgets", "gadgets", "Widget", "Gadget").Replace(widgetsYAML("type: integer")))
	s.awaitField("crd/gadgets.example.com", `.status.conditions[?(@.type=="NamesAccepted")].reason`, "ShortNamesConflict")
	s.tryKubectl("get", "gadgets").fails(t, "doesn't have a resource type")
	s.kubectl("delete", "crd/widgets.example.com")
	s.kubectl("wait", "--for=condition=Established", "crd/gadgets.example.com")
	s.tryApply(strings.ReplaceAll(widgetsYAML("type: integer"), "example.com", "fleet.atoll.dev")).fails(t, "built into every workspace")
}

func TestADeletedDefinitionTakesItsObjectsTheirDependentsAndItsWatches(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.define(widgetsYAML("type: integer"))
	s.apply(documents(widgetYAML("held", "1"), configMapYAML("dependent", "a: b")))
	s.ownedBy("configmap/dependent", "widget/held")
	s.patch("widget/held", holdIt, "--type=merge")
	client, err := dynamic.NewForConfig(s.config())
	must(t, err)
	events, err := client.Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}).Watch(t.Context(), metav1.ListOptions{})
	must(t, err)

	s.kubectl("delete", "crd/widgets.example.com", "--wait=false")
	s.awaitField("widget/held", ".metadata.deletionGracePeriodSeconds", "0")
	s.tryApply(widgetYAML("late", "1")).fails(t, "terminating")
	s.patch("widget/held", letItGo, "--type=merge")
	s.awaitGone("crd/widgets.example.com", "configmap/dependent")
	var seen []string
	for event := range events.ResultChan() {
		seen = append(seen, string(event.Type))
	}
	equal(t, "the watch", strings.Join(seen, " "), "ADDED MODIFIED DELETED")

	s.define(widgetsYAML("type: integer"))
	equal(t, "the widgets of the new definition", s.kubectl("get", "widgets", "-o", "name"), "")
}
