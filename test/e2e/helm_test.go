package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestHelmInstallsUpgradesRollsBackAndUninstallsAChartWithCRDs(t *testing.T) {
	t.Parallel()
	program, err := theRig.Programs.Helm(t.Context())
	must(t, err)
	for _, serverSide := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(serverSide, func(t *testing.T) {
			t.Parallel()
			b := bakery{shell: newWorkspace(t), program: program}
			b.helm("install", "shop", bakeryChart, serverSide, "--create-namespace").succeeds(t)
			equal(t, "after the install", b.state(), "bakery:1 180 wood")
			password := b.get("secret/bakery", "{.data.password}")

			b.helm("upgrade", "shop", bakeryChart, "--set", "image=bakery:2,heat=220,seasonal=true").succeeds(t)
			equal(t, "after the upgrade", b.state(), "bakery:2 220 wood")
			equal(t, "the password that the chart looks up", b.get("secret/bakery", "{.data.password}"), password)
			equal(t, "the last hook's revision", b.get("configmap/last-hook", "{.data.revision}"), "2")
			equal(t, "the new ConfigMap's release", b.get("configmap/seasonal", `{.metadata.annotations.meta\.helm\.sh/release-name}`), "shop")
			contains(t, b.kubectl("explain", "recipes.season"), "When it is baked.")

			b.helm("upgrade", "shop", bakeryChart, "--reuse-values", "--set", "heat=900").fails(t, "spec.heat", "less than or equal to 300")

			b.helm("rollback", "shop", "1").succeeds(t)
			equal(t, "after the rollback", b.state(), "bakery:1 180 wood")
			b.awaitGone("-n", "bakery", "configmap/seasonal")
			b.tryKubectl("explain", "recipes.season").fails(t, "does not exist")
			equal(t, "the history", b.history(), "superseded superseded failed deployed")

			b.helm("uninstall", "shop", "--cascade=foreground", "--wait").succeeds(t)
			equal(t, "what is left", b.kubectl("get", "-n", "bakery", "-o", "name", "deployments,services,secrets,ovens,crds"),
				"customresourcedefinition.apiextensions.k8s.io/ovens.bakery.example.com")
		})
	}
}

const bakeryChart = "testdata/chart"

// bakery is a workspace in which Helm looks after the test chart.
type bakery struct {
	*shell

	program string
}

func (b bakery) helm(args ...string) result {
	return run(theRig.Command(b.t.Context(), b.program, b.kubeconfig, append(args, "--namespace=bakery")...))
}

func (b bakery) get(object, jsonPath string) string {
	b.t.Helper()
	return b.kubectl("get", "-n", "bakery", object, "-o", "jsonpath="+jsonPath)
}

// state returns the image, and the oven's heat and fuel. The fuel is a default of the schema.
func (b bakery) state() string {
	b.t.Helper()
	return b.get("deployment/bakery", "{.spec.template.spec.containers[0].image}") + " " + b.get("oven/main", "{.spec.heat} {.spec.fuel}")
}

// history returns the status of each revision.
func (b bakery) history() string {
	b.t.Helper()
	var revisions []struct{ Status string }
	must(b.t, json.Unmarshal([]byte(b.helm("history", "shop", "-o", "json").succeeds(b.t)), &revisions))
	var statuses []string
	for _, revision := range revisions {
		statuses = append(statuses, revision.Status)
	}
	return strings.Join(statuses, " ")
}
