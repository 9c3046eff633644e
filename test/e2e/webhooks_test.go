package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/test/rig"
)

// hooks is a server with a webhook of each kind. A Service named hooks in the default namespace can lead to it.
type hooks struct {
	url, port, bundle string
}

func newHooks(t *testing.T) hooks {
	mux := http.NewServeMux()
	mux.HandleFunc("/deny", answer(func(review *admissionv1.AdmissionReview) {
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "not on my watch"}}
	}))
	mux.HandleFunc("/label", answer(func(review *admissionv1.AdmissionReview) {
		patch := []byte(`[{"op":"add","path":"/metadata/labels","value":{"seen":"yes"}}]`)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch)}
	}))
	mux.HandleFunc("/convert", answer(func(review *apiextensionsv1.ConversionReview) {
		review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
		for _, object := range review.Request.Objects {
			object.Raw = []byte(strings.NewReplacer(`"apiVersion":"example.com/v1","kind"`, `"apiVersion":"example.com/v2","kind"`, `"size":"large"`, `"size":"L"`).Replace(string(object.Raw)))
			review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, object)
		}
	}))
	mux.Handle("/redirect", http.RedirectHandler("/label", http.StatusTemporaryRedirect))
	certificate := newCertificate(t, "hooks.default.svc")
	server := certificate.serve(t, mux)
	return hooks{url: server.URL, port: fmt.Sprint(server.Listener.Addr().(*net.TCPAddr).Port), bundle: certificate.bundle()}
}

func answer[Review any](fill func(*Review)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review Review
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fill(&review)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}
}

func (h hooks) at(path string) string {
	return "{url: '" + h.url + path + "', caBundle: " + h.bundle + "}"
}

func (h hooks) behindService(path string) string {
	return "{service: {namespace: default, name: hooks, port: " + h.port + ", path: " + path + "}, caBundle: " + h.bundle + "}"
}

const hooksService = "apiVersion: v1\nkind: Service\nmetadata: {name: hooks}\nspec: {type: ExternalName, externalName: localhost}"

func webhookYAML(kind, clientConfig, resources, extra string) string {
	return "apiVersion: admissionregistration.k8s.io/v1\nkind: " + kind + "WebhookConfiguration\nmetadata: {name: hook}\nwebhooks:\n" +
		"- {name: hook.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: " + clientConfig + extra +
		", rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['" + resources + "']}]}\n"
}

func TestWebhooksApplyAtOnceAndOnlyInTheirWorkspace(t *testing.T) {
	t.Parallel()
	h, s, other := newHooks(t), newWorkspace(t), newWorkspace(t)
	s.apply(documents(
		hooksService,
		webhookYAML("Mutating", h.behindService("/label"), "configmaps", ""),
		webhookYAML("Validating", h.at("/deny"), "secrets", ", namespaceSelector: {matchLabels: {guarded: 'yes'}}"),
		configMapYAML("a", "a: b"),
	))
	s.has("configmap/a", ".metadata.labels.seen", "yes")
	s.kubectl("create", "secret", "generic", "early")
	s.kubectl("label", "namespace/default", "guarded=yes")
	s.tryKubectl("create", "secret", "generic", "late").fails(t, "not on my watch")
	other.apply(configMapYAML("a", "a: b"))
	other.has("configmap/a", ".metadata.labels", "")

	s.apply(webhookYAML("Mutating", h.at("/redirect"), "configmaps", ""))
	s.tryKubectl("create", "configmap", "b").fails(t, "redirect")
}

func TestABrokenWebhookBlocksNeitherItsRemovalNorItsWorkspacesDeletion(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	parent.apply(typeYAML("watched", "terminator: true"))
	parent.atoll("workspace", "create", "broken", "--type=watched")
	s := parent.at(parent.path + ":broken")
	s.child("inner")
	broken := webhookYAML("Validating", "{service: {namespace: default, name: missing}}", "*/*", "")
	s.apply(broken)
	s.tryKubectl("create", "configmap", "a").fails(t, `service "missing" not found`)
	s.kubectl("delete", "validatingwebhookconfiguration/hook")
	s.kubectl("create", "configmap", "a")
	s.apply(broken)
	parent.kubectl("delete", "workspace/broken", "--wait=false")
	parent.awaitField("workspace/broken", ".status.phase", "Terminating")
	s.patch("logicalcluster/cluster", `{"status":{"terminators":[]}}`, "--subresource=status", "--type=merge")
	parent.awaitGone("workspace/broken")
}

func TestAHubThatMayNotDialAWebhookNamesItsFlag(t *testing.T) {
	t.Parallel()
	h, s := newHooks(t), inWorkspace(t, ownHub(t, rig.HubOptions{}), "root", "")
	s.apply(webhookYAML("Mutating", h.at("/label"), "configmaps", ""))
	s.tryKubectl("create", "configmap", "a").fails(t, "--egress-allow")
}

func TestAConversionWebhookIsFoundInItsOwnWorkspace(t *testing.T) {
	t.Parallel()
	h, s, without := newHooks(t), newWorkspace(t), newWorkspace(t)
	s.apply(hooksService)
	for _, workspace := range []*shell{s, without} {
		workspace.define(widgetsYAML("type: string") + "  - {name: v2, served: true, storage: false, schema: *schema}\n" +
			"  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " + h.behindService("/convert") + "}}\n")
		workspace.apply(widgetYAML("w", "large"), "--server-side")
	}
	s.has("widgets.v2.example.com/w", ".spec.size", "L")
	without.tryKubectl("get", "widgets.v2.example.com/w").fails(t, `service "hooks" not found`)
}

func policyYAML(kind, spec, binding string) string {
	const head = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: policy}\nkind: "
	return documents(
		head+kind+"AdmissionPolicy\nspec: {matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}, "+spec+"}\n",
		head+kind+"AdmissionPolicyBinding\nspec: {policyName: policy, "+binding+"}\n",
	)
}

func TestPoliciesValidateWithParametersAndMutate(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.define(widgetsYAML("type: integer"))
	s.apply(documents(
		widgetYAML("limit", "2"),
		policyYAML("Validating", `paramKind: {apiVersion: example.com/v1, kind: Widget}, validations: [{expression: "object.spec.replicas <= params.spec.size && namespaceObject.metadata.name == 'default'", message: too many}]`,
			"validationActions: [Deny], paramRef: {name: limit, parameterNotFoundAction: Deny}"),
		policyYAML("Mutating", `reinvocationPolicy: Never, mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'seen': 'yes'}}}"}}]`, ""),
	))
	s.tryKubectl("create", "deployment", "big", "--image=x", "--replicas=3").fails(t, "too many")
	s.kubectl("create", "deployment", "small", "--image=x", "--replicas=2")
	s.has("deployment/small", ".metadata.labels.seen", "yes")
	newWorkspace(t).kubectl("create", "deployment", "big", "--image=x", "--replicas=3")

	s.patch("validatingadmissionpolicy/policy", `{"spec":{"validations":[{"expression":"object.spec.replikas < 2"}]}}`, "--type=merge")
	s.awaitField("validatingadmissionpolicy/policy", ".status.observedGeneration", "2")
	contains(t, s.get("validatingadmissionpolicy/policy", ".status.typeChecking"), "replikas")
}
