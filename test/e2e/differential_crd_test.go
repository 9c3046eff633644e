package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/test/differential"
)

const definitionsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

func compareCustomResources(t *testing.T, pair *differential.Pair) {
	define(t, pair, "widgets.example.com", differentialData[json.RawMessage](t, "widgets-crd.yaml"))
	for _, path := range []string{"/apis/example.com", "/apis/example.com/v1", "/apis/example.com/v1beta1", "/openapi/v3/apis/example.com/v1"} {
		pair.Await(getRequest(path), answered(http.StatusOK))
	}
	pair.Send(getRequest("/apis/example.com/v1alpha1/widgets"))
	walk(t, pair, differentialData[differential.Kind](t, "widgets.yaml"), 4**walkSteps)
}

func compareDefinitions(t *testing.T, pair *differential.Pair) {
	try := func(definition []byte) {
		pair.Send(differential.Request{Method: http.MethodPost, Path: definitionsPath, Query: dryRunQuery(), Body: definition})
	}
	for _, schema := range differentialData[[]json.RawMessage](t, "schemas.yaml") {
		try(clusterDefinition("drafts", "Draft", string(schema)))
	}
	for _, edit := range []string{
		`{"metadata": {"name": "other.life.example.com"}}`,
		`{"metadata": {"name": "drafts.k8s.io"}, "spec": {"group": "k8s.io"}}`,
		`{"spec": {"scope": "Global"}}`,
		`{"spec": {"versions": []}}`,
		`{"spec": {"preserveUnknownFields": true}}`,
		`{"spec": {"names": {"kind": "Draft", "listKind": "Draft"}}}`,
		`{"spec": {"conversion": {"strategy": "Webhook"}}}`,
	} {
		try(differential.Merge(clusterDefinition("drafts", "Draft", `{"type": "object"}`), edit))
	}
	must(t, pair.Err())
	equal(t, "definitions accepted", pair.Codes[http.StatusCreated], 4)
}

// compareDefinitionChanges tightens a schema under an object, claims its names, and deletes it.
func compareDefinitionChanges(t *testing.T, pair *differential.Pair) {
	const (
		name   = "gadgets.life.example.com"
		path   = "/apis/life.example.com/v1/gadgets"
		loose  = `{"type": "object", "properties": {"size": {"type": "integer"}, "word": {"type": "string"}, "gone": {"type": "string"}}}`
		strict = `{"type": "object", "properties": {"size": {"type": "integer", "maximum": 5}, "mode": {"type": "string", "default": "auto"},
			"word": {"type": "string", "x-kubernetes-validations": [{"rule": "self.size() < 3"}]}}}`
	)
	gadget := []byte(`{"apiVersion": "life.example.com/v1", "kind": "Gadget", "metadata": {"name": "old"}, "size": 9, "word": "long", "gone": "soon"}`)
	define(t, pair, name, clusterDefinition("gadgets", "Gadget", loose))
	pair.Await(differential.Request{Method: http.MethodPost, Path: path, Body: gadget}, answered(http.StatusCreated))

	pair.Send(mergeRequest(definitionsPath+"/"+name, string(clusterDefinition("gadgets", "Gadget", strict))))
	another := differential.Merge(gadget, `{"metadata": {"name": "new"}}`)
	pair.Await(differential.Request{Method: http.MethodPost, Path: path, Query: dryRunQuery(), Body: another}, answered(http.StatusUnprocessableEntity))
	pair.Send(getRequest(path + "/old"))
	// Ratcheting lets a value that has become invalid stay, but not change to another that is invalid.
	for _, edit := range []struct {
		patch string
		code  int
	}{
		{`{"mode": "manual"}`, http.StatusOK},
		{`{"size": 8}`, http.StatusUnprocessableEntity},
		{`{"word": "longer"}`, http.StatusUnprocessableEntity},
		{`{"size": 4}`, http.StatusOK},
	} {
		answers := pair.Send(mergeRequest(path+"/old", edit.patch))
		must(t, pair.Err())
		equal(t, "the answer to "+edit.patch, answers[0].Code, edit.code)
	}

	rival := getRequest(definitionsPath + "/rivals.life.example.com")
	pair.Send(differential.Request{Method: http.MethodPost, Path: definitionsPath, Body: clusterDefinition("rivals", "Gadget", loose)})
	pair.Await(rival, says("is already in use"))
	pair.Send(getRequest("/apis/life.example.com/v1/rivals"))

	pair.Send(differential.Request{Method: http.MethodDelete, Path: definitionsPath + "/" + name})
	pair.Await(getRequest(definitionsPath+"/"+name), answered(http.StatusNotFound))
	pair.Await(getRequest(path), answered(http.StatusNotFound))
	pair.Await(rival, says("InitialNamesAccepted"))
}

// clusterDefinition returns a cluster-scoped definition with one version.
func clusterDefinition(plural, kind, schema string) []byte {
	return fmt.Appendf(nil, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%s.life.example.com"},
		"spec": {"group": "life.example.com", "scope": "Cluster", "names": {"plural": %[1]q, "kind": %q},
		"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": %s}}]}}`, plural, kind, schema)
}

// define creates a definition and waits until it is established.
func define(t *testing.T, pair *differential.Pair, name string, definition []byte) {
	t.Helper()
	created := pair.Send(differential.Request{Method: http.MethodPost, Path: definitionsPath, Body: definition})[0]
	must(t, pair.Err())
	equal(t, "the code of "+string(created.Body), created.Code, http.StatusCreated)
	pair.Await(getRequest(definitionsPath+"/"+name), says("InitialNamesAccepted"))
}

func getRequest(path string) differential.Request {
	return differential.Request{Method: http.MethodGet, Path: path}
}

func mergeRequest(path, patch string) differential.Request {
	return differential.Request{Method: http.MethodPatch, Path: path, ContentType: string(types.MergePatchType), Body: []byte(patch)}
}

func dryRunQuery() url.Values { return url.Values{"dryRun": {"All"}} }

func answered(code int) func(differential.Answer) bool {
	return func(a differential.Answer) bool { return a.Code == code }
}

func says(text string) func(differential.Answer) bool {
	return func(a differential.Answer) bool { return bytes.Contains(a.Body, []byte(text)) }
}
