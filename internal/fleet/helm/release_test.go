package helm_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/internal/fleet/helm"
)

// recordOf packs a release, written in YAML, as Helm does.
func recordOf(t *testing.T, release string) *corev1.Secret {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(release))
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if _, err := zipper.Write(encoded); err != nil || zipper.Close() != nil {
		t.Fatal("packing failed:", err)
	}
	return &corev1.Secret{Data: map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, packed.Bytes())}}
}

func read(t *testing.T, release string) helm.Record {
	t.Helper()
	record, err := helm.Read(recordOf(t, release))
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func names(objects []*unstructured.Unstructured) string {
	var all []string
	for _, object := range objects {
		all = append(all, object.GetName())
	}
	return strings.Join(all, " ")
}

func hook(name, events string, weight int, phase string) string {
	return fmt.Sprintf(`{name: %[1]s, manifest: "kind: Job\nmetadata: {name: %[1]s}", events: [%s], weight: %d, last_run: {phase: %q}}`, name, events, weight, phase)
}

func TestARecordGivesTemplatesDefinitionsAndHooksInHelmsOrder(t *testing.T) {
	file := func(name, content string) string {
		return fmt.Sprintf("{name: %s, data: %s}", name, base64.StdEncoding.EncodeToString([]byte(content)))
	}
	record := read(t, `{version: 1, info: {status: deployed},
manifest: "---\n# only a comment\n---\nkind: Service\nmetadata: {name: web}\n---\nkind: List\nitems: [{kind: Secret, metadata: {name: listed}}]",
chart: {files: [`+file("crds/a.YAML", "metadata: {name: crd}")+`, `+file("crds/README.md", "- [")+`, `+file("extra/b.yaml", "metadata: {name: no}")+`]},
hooks: [`+strings.Join([]string{
		hook("b", "pre-install", 0, "Succeeded"), hook("a", "pre-install, post-install", 0, "Succeeded"),
		hook("z", "pre-install", -5, "Succeeded"), hook("test", "test", 9, ""),
	}, ", ")+`]}`)
	got := fmt.Sprintf("%s; %s; %s", names(record.Objects), names(record.PreInstall), names(record.PostInstall))
	if want := "web listed crd z a b test; z a b; a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnInstallWithoutHooksKeepsNone(t *testing.T) {
	for release, want := range map[string]string{
		"version: 1, info: {status: deployed}":        "",
		"version: 1, info: {status: superseded}":      "",
		"version: 1, info: {status: pending-install}": "setup",
		"version: 2, info: {status: deployed}":        "setup",
	} {
		if got := names(read(t, "{"+release+", hooks: ["+hook("setup", "pre-install", 0, "")+"]}").PreInstall); got != want {
			t.Errorf("%s keeps %q, want %q", release, got, want)
		}
	}
}

func TestASubchartIsFoundWhetherOrNotItIsDeclared(t *testing.T) {
	for release, want := range map[string]bool{
		`{manifest: "# Source: app/templates/charts/a.yaml\n"}`:    false,
		`{manifest: "# Source: app/charts/db/templates/a.yaml\n"}`: true,
		`{chart: {metadata: {dependencies: [{name: db}]}}}`:        true,
	} {
		if got := read(t, release).HasSubcharts; got != want {
			t.Errorf("%s has subcharts: %t", release, got)
		}
	}
}

func TestOnlyADefinitionThatHelmMadeJustBeforeMayBeASubcharts(t *testing.T) {
	installed := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		manager, release string
		age              time.Duration
		want             bool
	}{
		{"helm", "", time.Second, true},
		{"helm", "", time.Hour, false},
		{"helm", "", -time.Minute, false},
		{"helm", "other", time.Second, false},
		{"kubectl", "", time.Second, false},
	} {
		definition := &metav1.ObjectMeta{
			CreationTimestamp: metav1.NewTime(installed.Add(-test.age)), ManagedFields: []metav1.ManagedFieldsEntry{{Manager: test.manager}},
			Annotations: map[string]string{"meta.helm.sh/release-name": test.release},
		}
		if helm.MayBeFromSubchart(definition, installed) != test.want {
			t.Errorf("%+v does not hold", test)
		}
	}
}

func TestTheCurrentRecordsBeginWithTheLastThatWasDeployed(t *testing.T) {
	var secrets []*corev1.Secret
	for version, status := range map[string]string{"8": "superseded", "9": "deployed", "10": "failed", "11": "pending-upgrade"} {
		secrets = append(secrets, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"version": version, "status": status}}})
	}
	var versions []string
	for _, secret := range helm.Current(secrets) {
		versions = append(versions, secret.Labels["version"])
	}
	if got := strings.Join(versions, " "); got != "9 10 11" {
		t.Errorf("the current revisions are %s", got)
	}
}

func TestAHooksEventsAreReadAsHelmReadsThem(t *testing.T) {
	for events, want := range map[string]bool{"pre-upgrade, Post-Install": true, "pre-install": true, "pre-delete,test": false} {
		if helm.RunsOnInstall(&metav1.ObjectMeta{Annotations: map[string]string{helm.HookAnnotation: events}}) != want {
			t.Errorf("%q runs on an install: %t", events, !want)
		}
	}
}

func TestAnUnreadableRecordIsAnErrorThatQuotesNothing(t *testing.T) {
	for _, secret := range []*corev1.Secret{
		{Data: map[string][]byte{"release": []byte("hunter2!")}},
		{Data: map[string][]byte{"release": base64.StdEncoding.AppendEncode(nil, []byte("hunter2"))}},
		recordOf(t, `{manifest: "password: [hunter2"}`),
	} {
		if _, err := helm.Read(secret); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error is %v", err)
		}
	}
}
