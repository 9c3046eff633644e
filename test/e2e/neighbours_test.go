package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// awaitSaid waits until "atoll status" says each of phrases.
func (s *shell) awaitSaid(phrases ...string) {
	s.t.Helper()
	eventually(s.t, func() error {
		said := s.tryAtoll("status", "-o", "wide").stdout
		for _, phrase := range phrases {
			if !strings.Contains(said, phrase) {
				return fmt.Errorf("want %q in:\n%s", phrase, said)
			}
		}
		return nil
	})
}

func TestAdoptingARunningAppRestartsNothingAndTakesItsFields(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(serverSide, func(t *testing.T) {
			t.Parallel()
			p := newPlacedOnOne(t)
			p.eu.tryHelm("install", "old", "testdata/running", "--create-namespace", serverSide).succeeds(t)
			p.eu.kubectl("rollout", "restart", "deployment/web")
			p.eu.apply(autoscalerYAML("web"))
			p.eu.awaitField("deployment/web", ".spec.replicas", "3")
			p.eu.patch("configmap/settings", `{"data":{"theirs":"1"}}`, "--field-manager=operator")
			identity := func() string {
				return p.eu.get("deployment/web", ".metadata.uid} {.spec") + p.eu.get("service/web", ".metadata.uid} {.spec")
			}
			before := identity()

			p.apply(documents(everythingEverywhere(), workloadYAML("Deployment", "web", ""), serviceYAML("web", "ports: [{port: 80}]"),
				configMapYAML("settings", `kept: "1", dropped: "1"`)))
			contains(t, p.awaitStatus("all", "False Conflict"), "set conflictPolicy: Adopt")
			contains(t, p.deliver(placementYAML("all", "clusters: {}, conflictPolicy: Adopt")), "adopted from Helm release old", "helm uninstall")
			equal(t, "the app after its adoption", identity(), before)
			p.eu.has("deployment/web", ".metadata.labels.tier", "")

			p.deliver(configMapYAML("settings", `kept: "1"`))
			p.eu.has("configmap/settings", ".data", `{"kept":"1","theirs":"1"}`)
		})
	}
}

func TestWhatCannotBeAdoptedStaysItsManagers(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.eu.kubectl("create", "namespace", p.namespace)
	p.eu.apply(strings.ReplaceAll(workloadYAML("Deployment", "web", ""), "{app: web}", "{app: other}"), "--server-side", "--field-manager=argocd-controller")
	p.apply(documents(placementYAML("all", "clusters: {}, conflictPolicy: Adopt"), workloadYAML("Deployment", "web", "")))
	contains(t, p.awaitStatus("all", "False Refused"), "spec.selector is immutable")
	p.eu.has("deployment/web", `.metadata.managedFields[?(@.operation=="Apply")].manager`, "argocd-controller")

	contains(t, p.kubectl("delete", "deployment/web"), "deleted")
	contains(t, p.deliver(strings.ReplaceAll(workloadYAML("Deployment", "web", ""), "{app: web}", "{app: other}")), "adopted from Argo CD")
	p.eu.has("deployment/web", `.metadata.managedFields[?(@.operation=="Apply")].manager`, "atoll")
}

func TestAHoldAPauseAndASuspensionStopUpdatesAndPruning(t *testing.T) {
	t.Parallel()
	type control func(p placed, on bool)
	hold := func(objects ...string) control {
		return func(p placed, on bool) {
			annotation := map[bool]string{true: "fleet.atoll.dev/hold=incident", false: "fleet.atoll.dev/hold-"}[on]
			for _, object := range objects {
				p.eu.kubectl("annotate", strings.ReplaceAll(object, "*", p.namespace), annotation)
			}
			if on {
				p.awaitSaid("is held there by the annotation fleet.atoll.dev/hold (incident)")
			}
		}
	}
	for name, test := range map[string]struct {
		turn         control
		reason, says string
	}{
		"a hold on copies":      {hold("configmap/gone", "configmap/x"), "Held", "it has the annotation fleet.atoll.dev/hold (incident) there"},
		"a hold on a namespace": {hold("namespace/*"), "Held", "its namespace has the annotation fleet.atoll.dev/hold (incident) there"},
		"a pause": {func(p placed, on bool) {
			p.patch("cluster/eu-1", fmt.Sprintf(`{"spec":{"paused":%t}}`, on), "--type=merge")
		}, "Held", "the cluster is paused"},
		"a suspension": {func(p placed, on bool) {
			p.patch("placement/all", fmt.Sprintf(`{"spec":{"suspend":%t}}`, on), "--type=merge")
		}, "Suspended", "/all is suspended"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPlacedOnOne(t)
			p.deliver(everythingEverywhere(), configMapYAML("x", "a: one"), configMapYAML("gone", "a: one"))
			test.turn(p, true)
			p.apply(configMapYAML("x", "a: two"))
			p.kubectl("delete", "configmap/gone")
			p.eu.patch("configmap/x", `{"data":{"a":"mended by hand"}}`)
			p.awaitStatus("all", "False "+test.reason)
			p.awaitSaid("/x is not updated, because", "/gone is no longer wanted, but is left there because", test.says)
			p.eu.has("configmap/x", ".data.a", "mended by hand")
			p.eu.has("configmap/gone", ".data.a", "one")

			test.turn(p, false)
			p.eu.awaitField("configmap/x", ".data.a", "two")
			p.eu.awaitGone("configmap/gone")
		})
	}
}

func TestDriftIsReportedOrFoughtWithItsManagersName(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.deliver(placementYAML("all", "clusters: {}, driftPolicy: Report"), configMapYAML("x", "a: sent"))
	p.eu.patch("configmap/x", `{"data":{"a":"theirs"}}`, "--field-manager=rival")
	contains(t, p.awaitStatus("all", "False Drifted"), "was changed there by rival (.data.a)")
	p.eu.has("configmap/x", ".data.a", "theirs")

	p.deliver(placementYAML("all", "clusters: {}, driftPolicy: Correct"))
	configMaps := p.eu.client().CoreV1().ConfigMaps(p.namespace)
	eventually(t, func() error {
		for range 5 {
			_, err := configMaps.Patch(t.Context(), "x", types.MergePatchType, []byte(`{"data":{"a":"theirs"}}`), metav1.PatchOptions{FieldManager: "rival"})
			must(t, err)
		}
		if said := p.atoll("status"); !strings.Contains(said, "keeps being changed there by rival (.data.a), so the hub waits") {
			return fmt.Errorf("no fight in:\n%s", said)
		}
		return nil
	})
	p.eu.awaitField("configmap/x", ".data.a", "sent")
}

func TestIgnoredPathsAndEmptySecretValuesAreLeftToTheMember(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	web := func(paths, image string) string {
		text := strings.Replace(workloadYAML("Deployment", "web", "replicas: 2,"), "metadata: {", "metadata: {annotations: {fleet.atoll.dev/ignore: '"+paths+"'}, ", 1)
		return strings.Replace(text, "app:1", image, 1)
	}
	const paths = ".spec.replicas, .spec.template.spec.containers[*].env"
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: tls}, stringData: {key: "", name: %s}}`
	p.deliver(everythingEverywhere(), web(paths, "app:1"), fmt.Sprintf(secret, "one"))
	p.eu.kubectl("scale", "deployment/web", "--replicas=1")
	p.eu.kubectl("set", "env", "deployment/web", "A=theirs")
	p.eu.patch("secret/tls", `{"data":{"key":"bWFkZQ=="}}`)

	p.deliver(web(paths, "app:2"), fmt.Sprintf(secret, "two"))
	p.eu.has("deployment/web", ".spec.replicas} {.spec.template.spec.containers[0]['image','env']", `1 app:2 [{"name":"A","value":"theirs"}]`)
	p.eu.has("secret/tls", ".data", `{"key":"bWFkZQ==","name":"dHdv"}`)

	p.apply(web("/spec/replicas", "app:3"))
	p.awaitSaid(`"/spec/replicas" is not a path such as .spec.replicas`)
	contains(t, p.deliver(web(".spec.replica", "app:3")), "has no field at .spec.replica")
	p.eu.has("deployment/web", ".spec.replicas", "2")
}

func TestAnImmutableFieldIsReportedAndTheCopyMadeAnewOnlyOnRequest(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	typed := func(secretType string) string {
		return placementYAML("all", "clusters: {}, overrides: [{target: {kind: Secret}, patch: {type: "+secretType+"}}]")
	}
	p.deliver(typed("example.com/a"), `{apiVersion: v1, kind: Secret, metadata: {name: x}}`)
	uid := p.eu.get("secret/x", ".metadata.uid")
	p.apply(typed("kubernetes.io/tls"))
	p.awaitSaid("type is immutable", "fleet.atoll.dev/recreate=true")

	// This type needs a certificate, so the new Secret would be refused.
	p.kubectl("annotate", "secret/x", "fleet.atoll.dev/recreate=true")
	p.awaitSaid("422 Unprocessable Entity, in data[tls.crt]")
	p.eu.has("secret/x", ".metadata.uid", uid)

	p.deliver(typed("example.com/b"))
	p.eu.has("secret/x", ".type", "example.com/b")
}
