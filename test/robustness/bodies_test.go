package robustness

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

func nested(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
}

// deepDefinition returns a definition as protobuf, whose schema is a chain of "not".
func deepDefinition(t *testing.T, depth int) string {
	schema := &apiextensionsv1.JSONSchemaProps{}
	for range depth {
		schema = &apiextensionsv1.JSONSchemaProps{Not: schema}
	}
	definition := apiextensionsv1.CustomResourceDefinition{}
	definition.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema}}}
	raw, err := definition.Marshal()
	must(t, err)
	envelope, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}, Raw: raw}).Marshal()
	must(t, err)
	return "k8s\x00" + string(envelope)
}

func TestABodyThatWouldCostFarMoreThanItsLengthIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, sharedHub(t))
	create(t, w, definitionsPath, widgetsWith(anySchema))
	create(t, w, widgetsPath, widget("aliased", "{a: &a [1, 2], b: *a, deep: "+nested(200)+"}"))
	awaitAnswer(t, w, widgetsPath+"/aliased", `"b":[1,2]`)

	laughs := "{a0: &a0 [x]"
	for i := range 12 {
		laughs += fmt.Sprintf(", a%d: &a%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	repeated := "{a: &a " + strings.Repeat("x", 100_000) + ", b: [" + strings.Repeat("*a,", 1000) + "]}"
	const (
		json, yaml, protobuf = runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf
		tooDeep, aliases     = "nested more than 256 levels", "aliases repeat more than"
		existing             = widgetsPath + "/aliased?fieldManager=test"
	)
	for name, test := range map[string]struct {
		method, path, contentType, body string
		code                            int
		says                            string
	}{
		"too long":            {http.MethodPost, widgetsPath, json, widget("x", `"`+strings.Repeat("x", 3<<20)+`"`), 413, "limit is 3145728"},
		"deep JSON":           {http.MethodPost, widgetsPath, json, widget("x", nested(9000)), 400, tooDeep},
		"deep YAML":           {http.MethodPost, widgetsPath, yaml, widget("x", "{yaml: "+nested(9000)+"}"), 400, tooDeep},
		"a deep patch":        {http.MethodPatch, existing, "application/merge-patch+json", nested(9000), 400, tooDeep},
		"deep protobuf":       {http.MethodPost, definitionsPath, protobuf, deepDefinition(t, 2000), 400, tooDeep},
		"shallow protobuf":    {http.MethodPost, definitionsPath, protobuf, deepDefinition(t, 20), 422, "metadata.name"},
		"aliases of aliases":  {http.MethodPost, widgetsPath, yaml, widget("x", laughs+"}"), 400, aliases},
		"aliases of one text": {http.MethodPost, configMapsPath, yaml, repeated, 400, aliases},
		"aliases in an apply": {http.MethodPatch, existing, "application/apply-patch+yaml", widget("aliased", repeated), 400, aliases},
		"aliases in a delete": {http.MethodDelete, existing, yaml + "; charset=utf-8", repeated, 400, aliases},
	} {
		if code, answer := send(t, w, test.method, test.path, test.contentType, test.body); code != test.code || !strings.Contains(answer, test.says) {
			t.Errorf("%s: got %d %.500s", name, code, answer)
		}
	}
	awaitAnswer(t, w, widgetsPath+"/aliased", `"generation":1`)
}

func TestCostlyCELIsRefusedOrCutShortWhereverATenantCanWriteIt(t *testing.T) {
	t.Parallel()
	hub := sharedHub(t)
	spec := `{"text": "` + strings.Repeat("x", 10_000) + `", "list": [` + strings.Repeat("1,", 300) + `1]}`
	for _, costly := range []struct {
		expression, says string
		// foreseen is set if Kubernetes' estimate refuses a definition that has it.
		foreseen bool
	}{
		{"self.spec.list.all(a, self.spec.list.all(b, self.spec.list.all(c, self.spec.list.all(d, a == d))))", "cost limit exceeded", true},
		{`self.spec.text.replace("x", self.spec.text) != ""`, "more than 16 MiB of text", false},
	} {
		defining := newWorkspace(t, hub)
		schema := `{type: object, x-kubernetes-validations: [{rule: '` + costly.expression + `'}],
			properties: {spec: {type: object, properties: {text: {type: string}, list: {type: array, items: {type: integer}}}}}}`
		if costly.foreseen {
			awaitRefusal(t, defining, definitionsPath, widgetsWith(schema), "exceeds budget")
		} else {
			create(t, defining, definitionsPath, widgetsWith(schema))
			awaitRefusal(t, defining, widgetsPath, widget("x", spec), costly.says)
		}

		policed := newWorkspace(t, hub)
		const policies = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic"
		create(t, policed, definitionsPath, widgetsWith(anySchema))
		create(t, policed, policies+"ies", `{metadata: {name: costly}, spec: {validations: [{expression: '`+strings.ReplaceAll(costly.expression, "self", "object")+`'}],
			matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]}}}`)
		create(t, policed, policies+"ybindings", "{metadata: {name: costly}, spec: {policyName: costly, validationActions: [Deny]}}")
		awaitRefusal(t, policed, widgetsPath, widget("x", spec), costly.says)

		judging, member := newWorkspace(t, hub), newWorkspace(t, hub)
		joinByProxy(t, judging, member, "eu", "", nil)
		create(t, judging, definitionsPath, widgetsWith(anySchema))
		create(t, member, definitionsPath, widgetsWith(anySchema))
		create(t, judging, fleetPath+"/healthrules", `{apiVersion: fleet.atoll.dev/v1alpha1, kind: HealthRule, metadata: {name: costly},
			spec: {apiGroup: example.com, kind: Widget, healthy: '`+costly.expression+`'}}`)
		create(t, judging, widgetsPath, widget("x", spec))
		create(t, judging, placementsPath, placeEverything("all"))
		awaitAnswer(t, judging, placementsPath+"/all", costly.says)
	}
}

func awaitRefusal(t *testing.T, w *client.Workspace, path, manifest, says string) {
	t.Helper()
	eventually(t, func() error {
		if code, answer := send(t, w, http.MethodPost, path+"?dryRun=All", runtime.ContentTypeYAML, manifest); code < 400 || !strings.Contains(answer, says) {
			return fmt.Errorf("want a refusal with %q, and got %d %.1000s", says, code, answer)
		}
		return nil
	})
}
