package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/test/rig"
)

func TestNoNameThatATenantChoseReachesTheMetrics(t *testing.T) {
	t.Parallel()
	h, s := newHooks(t), newWorkspace(t)
	marked := strings.NewReplacer("hook.example.com", "marker.example.com", "{name: policy}", "{name: marker}", "policyName: policy", "policyName: marker").Replace
	const schema = "schema: {openAPIV3Schema: {type: object}}, served: true, subresources: {status: {}}"
	s.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: markers.marker.example.com}, spec: {
		group: marker.example.com, scope: Namespaced, names: {kind: Marker, plural: markers},
		versions: [{name: marker1, storage: true, deprecated: true, ` + schema + `}, {name: marker2, storage: false, ` + schema + `}],
		conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: ` + h.at("/convert") + `}}}}`)
	s.kubectl("wait", "--for=condition=Established", "crd/markers.marker.example.com")
	s.apply(marked(documents(
		webhookYAML("Mutating", h.at("/redirect"), "markers", ", failurePolicy: Ignore, matchConditions: [{name: marker, expression: \"request.operation == 'CREATE'\"}]"),
		webhookYAML("Validating", h.at("/deny"), "secrets", ""),
		policyYAML("Validating", `validations: [{expression: "false"}]`, "validationActions: [Warn]"),
		policyYAML("Mutating", `reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/paused', value: true}]"}}]`, ""),
	)))
	s.kubectl("create", "deployment", "marker", "--image=x")
	s.tryKubectl("create", "secret", "generic", "marker").fails(t, "not on my watch")
	prefix := "/clusters/" + s.path + "/apis/marker.example.com/marker"
	markers := prefix + "1/namespaces/default/markers"
	code, answer := s.request(http.MethodPost, markers, `{"apiVersion": "marker.example.com/marker1", "kind": "Marker", "metadata": {"name": "marker"}}`)
	equal(t, answer, code, http.StatusCreated)
	for _, path := range []string{
		markers, markers + "/marker", markers + "/marker/status", markers + "/marker/marker", markers + "?timeout=1ns", prefix + "2/markers",
		markers + "?watch=true&timeoutSeconds=1&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan",
		"/clusters/" + s.path + "/marker?timeout=1ns", "/readyz/marker",
	} {
		s.request(http.MethodGet, path, "")
	}
	s.request(http.MethodDelete, markers, "")

	_, text := s.request(http.MethodGet, "/metrics", "")
	leaking := map[string]bool{}
	for line := range strings.Lines(text) {
		if name, labels, _ := strings.Cut(line, "{"); strings.Contains(labels, "marker") || strings.Contains(labels, ":"+h.port+`"`) {
			leaking[name] = true
		}
	}
	if len(leaking) > 0 {
		t.Errorf("these metrics have a tenant's names: %v", leaking)
	}
	metrics, err := s.hub.Metrics(t.Context())
	must(t, err)
	for _, series := range [][]string{
		{"apiserver_request_total", "group=apps", "version=v1", "resource=deployments", "verb=POST", "code=201"},
		{"apiserver_request_total", "group=tenancy.kcp.io", "resource=workspaces"},
		{"apiserver_request_total", "group=unexpected", "resource=unexpected", "subresource=status", "code=200"},
		{"apiserver_admission_webhook_rejection_count", "name=unexpected"},
		{"apiserver_admission_webhook_fail_open_count", "name=unexpected"},
		{"apiserver_validating_admission_policy_check_total", "policy=unexpected"},
		{"apiserver_crd_conversion_webhook_duration_seconds", "crd_name=unexpected"},
	} {
		if metrics.Sum(series[0], series[1:]...) == 0 {
			t.Errorf("nothing was counted under %v", series)
		}
	}
}

// checkAlerts checks that a hub has each metric and each label that the example alerts name.
func checkAlerts(t *testing.T, metrics rig.Metrics) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(theRig.Programs.Module, "examples", "monitoring", "alerts.yaml"))
	must(t, err)
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	must(t, yaml.Unmarshal(content, &file))
	selector, matcher := regexp.MustCompile(`\b((?:atoll|apiserver)_\w+|up)(\{[^}]*\})?`), regexp.MustCompile(`(\w+)[=!]~?"([^"]*)"`)
	for _, rule := range file.Groups[0].Rules {
		selectors := selector.FindAllStringSubmatch(rule.Expr, -1)
		if len(selectors) == 0 {
			t.Errorf("%s reads no metric", rule.Alert)
		}
		for _, found := range selectors {
			// Prometheus itself makes the metric "up" and the label "job".
			family := metrics[strings.TrimSuffix(found[1], "_bucket")]
			if family == nil && found[1] != "up" {
				t.Errorf("%s reads %s, which the hub does not have", rule.Alert, found[1])
			}
			for _, label := range matcher.FindAllStringSubmatch(found[2], -1) {
				wanted := []string{label[1]}
				if strings.HasPrefix(found[1], "atoll_") {
					wanted = append(wanted, strings.Split(label[2], "|")...)
				}
				for _, text := range wanted {
					if label[1] != "job" && !strings.Contains(family.String(), `"`+text+`"`) {
						t.Errorf("%s looks for %s in %s, which has none", rule.Alert, text, found[1])
					}
				}
			}
		}
	}
}

func TestAHubCanBeScrapedProbedProfiledAndItsLogParsed(t *testing.T) {
	t.Parallel()
	tokens := writeFile(t, "tokens.csv", "scraper,prometheus,1,system:monitoring\ntenant,tenant,2")
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback, "--token-auth-file=" + tokens, "--log-format=json", "--verbose"}})
	s, member := inWorkspace(t, hub, "root", ""), newWorkspace(t)
	s.makeAdmin("tenant")
	for _, test := range []struct {
		token, path string
		want        int
	}{
		{"", "/debug/pprof/heap", http.StatusOK},
		{"tenant", "/debug/pprof/heap", http.StatusForbidden},
		{"scraper", "/debug/pprof/heap", http.StatusForbidden},
		{"scraper", "/metrics", http.StatusOK},
		{"scraper", "/clusters/root/api/v1/secrets", http.StatusForbidden},
		{"tenant", "/metrics", http.StatusForbidden},
	} {
		code, _ := inWorkspace(t, hub, "root", test.token).request(http.MethodGet, test.path, "")
		equal(t, test.path+" for "+test.token, code, test.want)
	}
	code, _ := s.anonymously(hub.URL + "/debug/pprof/heap")
	equal(t, "a profile for nobody", code, http.StatusUnauthorized)
	_, checks := s.anonymously(hub.URL + "/readyz?verbose")
	contains(t, checks, "[+]etcd ok", "[+]shutdown ok", "readyz check passed")

	s.atoll("cluster", "join", "eu", "--member-kubeconfig", member.kubeconfig)
	s.apply(documents(everythingEverywhere(), configMapYAML("x", "a: one"), `{apiVersion: cloudcredential.openshift.io/v1, kind: CredentialsRequest,
		metadata: {name: x, namespace: kube-system}, spec: {secretRef: {namespace: default, name: x},
		providerSpec: {apiVersion: cloudcredential.openshift.io/v1, kind: AWSProviderSpec, statementEntries: [{effect: Allow, action: ["s3:GetObject"], resource: "*"}]}}}`))
	s.atoll("status", "--wait")
	var metrics rig.Metrics
	await := func(want float64, name string, labels ...string) {
		t.Helper()
		eventually(t, func() (err error) {
			if metrics, err = hub.Metrics(t.Context()); err == nil && metrics.Sum(name, labels...) != want {
				err = fmt.Errorf("%s%v is %v, want %v", name, labels, metrics.Sum(name, labels...), want)
			}
			return err
		})
	}
	await(1, "atoll_members", "state=reachable")
	await(1, "atoll_credentials", "state=Ignored")
	await(metrics.Sum("atoll_copies"), "atoll_copies", "state=Delivered")
	timed := metrics.Sum("atoll_delivery_delay_seconds")
	s.apply(configMapYAML("x", "a: two"))
	await(timed+1, "atoll_delivery_delay_seconds")
	s.kubectl("delete", "configmap/x")
	await(metrics.Sum("atoll_copies")-1, "atoll_copies")
	s.patch("cluster/eu", `{"spec":{"connection":{"tlsServerName":"other.example.com"}}}`, "--type=merge")
	await(1, "atoll_members", "state=unreachable")
	await(1, "atoll_members")
	checkAlerts(t, metrics)

	must(t, hub.Stop())
	contains(t, hub.Log(), `"msg":"Atoll is serving"`)
	for line := range strings.Lines(hub.Log()) {
		if !json.Valid([]byte(line)) && !strings.HasPrefix(line, "export KUBECONFIG=") {
			t.Errorf("this line of the log is not JSON: %s", line)
		}
	}
	s.tryAtoll("serve", "--log-format=xml").fails(t, "text or json")
}
