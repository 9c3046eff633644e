package drift_test

import (
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

func ignoring(paths, text string) string {
	return strings.Replace(text, "{name: web}", "{name: web, annotations: {fleet.atoll.dev/ignore: '"+paths+"'}}", 1)
}

func TestAnIgnoredPathIsSentOnceAndThenNeitherRepairedNorUpdated(t *testing.T) {
	const paths = `.spec.replicas,.spec.template.spec.containers[*].image, .spec.template.spec.containers[name="web"].env[name="B"]`
	b := newBench(t, ignoring(paths, deployment))
	b.edit("admin", `[{name: web, image: "theirs", env: [{name: A, value: a}]}]`, containers()...)
	if found := b.compare(); len(found.Drift())+len(found.Additions())+len(found.IdlePatterns()) > 0 {
		t.Fatalf("drift = %v, additions = %v, idle = %v", found.Drift(), found.Additions(), found.IdlePatterns())
	}

	b.wants(ignoring(paths, strings.NewReplacer("replicas: 2", "replicas: 5", "value: a", "value: new").Replace(deployment)) + "\n      - {name: side, image: \"side:1\"}")
	b.apply(stamp.FieldManager, b.compare().Body())
	b.has("2", "spec", "replicas")
	b.has(`[{name: web, image: "theirs", env: [{name: A, value: new}]}, {name: side, image: "side:1"}]`, containers()...)
}

func TestASecretsEmptyValueIsLeftOnlyToWhoeverFilledIt(t *testing.T) {
	b := newBench(t, `{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {theirs: "", ours: b2xk}}`)
	b.edit("app", "bWFkZQ==", "data", "theirs")
	b.wants(`{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {theirs: "", ours: ""}}`)
	b.apply(stamp.FieldManager, b.compare().Body())
	b.has(`{theirs: bWFkZQ==, ours: ""}`, "data")
	if drift := b.compare().Drift(); len(drift) > 0 {
		t.Errorf("drift = %v", drift)
	}
}
