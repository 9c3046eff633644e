package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestWhatWasSentIsPutBack(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(everythingEverywhere(), configMapYAML("x", "a: sent"), workloadYAML("Deployment", "web", ""),
		serviceYAML("web", "ports: [{name: http, port: 80, targetPort: 8080}]"))
	plain := filepath.Join(t.TempDir(), "plain.yaml")
	must(t, os.WriteFile(plain, []byte(configMapYAML("x", "a: replaced")), 0o600))
	edit := func(object, operations string) []string {
		return []string{"patch", object, "--type=json", "-p", operations}
	}
	const container = "/spec/template/spec/containers/0"

	for _, change := range []struct {
		object, path string
		command      []string
	}{
		{"configmap/x", ".data", edit("configmap/x", `[{"op":"replace","path":"/data/a","value":"edited"}]`)},
		{"configmap/x", ".data", []string{"delete", "configmap/x"}},
		{"configmap/x", ".metadata.labels", []string{"label", "configmap/x", "fleet.atoll.dev/hub-"}},
		{"configmap/x", ".data", []string{"replace", "-f", plain}},
		{"deployment/web", ".spec.replicas", []string{"scale", "deployment/web", "--replicas=3"}},
		{"deployment/web", ".spec", edit("deployment/web", `[{"op":"replace","path":"`+container+`/name","value":"renamed"}]`)},
		{"deployment/web", ".spec", edit("deployment/web",
			`[{"op":"replace","path":"`+container+`/env/0","value":{"name":"A","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}}]`)},
		{"service/web", ".spec", edit("service/web", `[{"op":"replace","path":"/spec/ports/0/port","value":81}]`)},
	} {
		sent := p.eu.get(change.object, change.path)
		p.eu.kubectl(change.command...)
		p.eu.awaitField(change.object, change.path, sent)
	}

	p.eu.patch("configmap/x", `{"metadata":{"managedFields":[{}]}}`, "--type=merge")
	p.eu.awaitField("configmap/x", ".metadata.managedFields[*].manager", "atoll")
	p.deliver(configMapYAML("x", "b: new"))
	p.eu.has("configmap/x", ".data", `{"b":"new"}`)
}

func TestWhatSomeoneAddedIsLeftAndReported(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	const account = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: [{name: %s}]}`
	p.deliver(everythingEverywhere(), configMapYAML("x", "a: one"), fmt.Sprintf(account, "old"))
	p.eu.patch("configmap/x", `{"data":{"theirs":"kept"}}`, "--field-manager=operator")
	p.eu.patch("serviceaccount/web", `{"secrets":[{"name":"web-token-x"}],"imagePullSecrets":[{"name":"old"},{"name":"theirs"}]}`)

	contains(t, p.deliver(configMapYAML("x", "a: two"), fmt.Sprintf(account, "new")), "fields that operator set there", ".data.theirs")
	p.eu.has("configmap/x", ".data", `{"a":"two","theirs":"kept"}`)
	p.eu.has("serviceaccount/web", ".imagePullSecrets[*].name", "new theirs")
	p.eu.has("serviceaccount/web", ".secrets[*].name", "web-token-x")
}

func autoscalerYAML(target string) string {
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %[1]s},
  spec: {minReplicas: 3, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}}}`, target)
}

func TestReplicasAreLeftToAnAutoscaler(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(everythingEverywhere(), autoscalerYAML("placed"), workloadYAML("Deployment", "placed", ""),
		workloadYAML("Deployment", "local", ""), workloadYAML("Deployment", "idle", "replicas: 4,"))
	p.eu.apply(documents(autoscalerYAML("local"), autoscalerYAML("idle")))
	p.eu.awaitField("deployment/placed", ".spec.replicas", "3")
	p.eu.awaitField("deployment/local", ".spec.replicas", "3")

	// The autoscaler of idle has had no reason to write, so the hub still owns its replicas.
	p.kubectl("scale", "deployment/idle", "--replicas=1")
	p.kubectl("set", "image", "deployments", "--all", "app=app:2")
	p.delivered()
	p.eu.has("deployments", ".items[*].spec.template.spec.containers[0].image", "app:2 app:2 app:2")
	p.eu.has("deployments", ".items[*].spec.replicas", "4 3 3")
	p.eu.has("deployment/placed", ".metadata.generation", "3")

	p.kubectl("delete", "hpa/placed")
	p.eu.kubectl("delete", "hpa/local", "hpa/idle")
	p.eu.awaitField("deployments", ".items[*].spec.replicas", "1 1 1")
}

func TestAChangeToAnImmutableFieldIsReportedAndNothingIsLost(t *testing.T) {
	t.Parallel()
	workspace := newWorkspace(t)
	eu := workspace.joinThrough(euMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	p.deliver(everythingEverywhere(), serviceYAML("web", "ports: [{port: 80}]"))
	uid := p.eu.get("service/web", ".metadata.uid")

	eu.fail()
	p.awaitStatus("all", "Unknown Unreachable")
	p.kubectl("delete", "service/web")
	p.apply(serviceYAML("web", "clusterIP: None"))
	eu.recover()
	contains(t, p.awaitStatus("all", "False Refused"), "cluster eu-1: service "+p.namespace+"/web", "immutable")
	p.eu.has("service/web", ".metadata.uid", uid)

	p.eu.kubectl("delete", "service/web")
	p.delivered()
	p.eu.has("service/web", ".spec.clusterIP", "None")
}

func TestAnEditBackToADefaultArrivesEvenIfTheMemberAgreedWithTheLast(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.kubectl("create", "cronjob", "nightly", "--image=app:1", "--schedule=0 0 1 1 *")
	p.deliver(everythingEverywhere())
	for _, side := range []*shell{p.eu, p.shell} {
		side.patch("cronjob/nightly", `{"spec":{"suspend":true}}`)
	}
	p.delivered()
	p.patch("cronjob/nightly", `{"spec":{"suspend":false}}`)
	p.delivered()
	p.eu.has("cronjob/nightly", ".spec.suspend", "false")
}
