package selection_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

func joined() []*fleetv1.Cluster {
	var clusters []*fleetv1.Cluster
	for _, name := range []string{"eu-1", "eu-2", "us-1"} {
		clusters = append(clusters, &fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"region": name[:2]}}})
	}
	return clusters
}

func inRegion(region string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"region": region}}
}

func messages(mistakes []selection.Mistake) string {
	var texts []string
	for _, mistake := range mistakes {
		texts = append(texts, mistake.Message)
	}
	return strings.Join(texts, "\n")
}

func TestAllTermsOfAClusterSelectorMustHold(t *testing.T) {
	tests := map[string]struct {
		selector       fleetv1.ClusterSelector
		want, mistakes string
	}{
		"no term is every cluster": {want: "eu-1 eu-2 us-1"},
		"names":                    {selector: fleetv1.ClusterSelector{Names: []string{"us-1", "eu-1"}}, want: "eu-1 us-1"},
		"labels":                   {selector: fleetv1.ClusterSelector{LabelSelector: inRegion("eu")}, want: "eu-1 eu-2"},
		"both":                     {selector: fleetv1.ClusterSelector{Names: []string{"us-1", "eu-1"}, LabelSelector: inRegion("eu")}, want: "eu-1"},
		"a slip": {
			selector: fleetv1.ClusterSelector{Names: []string{"us1", "eu-1"}}, want: "eu-1",
			mistakes: `no cluster is named "us1"; did you mean "us-1"?`,
		},
		"a stranger": {
			selector: fleetv1.ClusterSelector{Names: []string{"antarctica"}},
			mistakes: `no cluster is named "antarctica"; this workspace has eu-1, eu-2, us-1`,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			selected, mistakes := selection.Clusters(test.selector, joined())
			var names []string
			for _, cluster := range selected {
				names = append(names, cluster.Name)
			}
			if got := strings.Join(names, " "); got != test.want || messages(mistakes) != test.mistakes {
				t.Errorf("selected %q with mistakes %q", got, messages(mistakes))
			}
		})
	}
}

func TestALabelThatNoClusterHasGetsTheNearest(t *testing.T) {
	const want = `no cluster has labels that match region=ue; did you mean "region=us"?`
	if got := selection.WhyNoClusters(fleetv1.ClusterSelector{LabelSelector: inRegion("ue")}, joined()); got != want {
		t.Errorf("got %q", got)
	}
}

func kinds() []catalog.Kind {
	kind := func(group, name string, namespaced bool, short ...string) catalog.Kind {
		return catalog.Kind{
			GroupVersionKind: schema.GroupVersionKind{Group: group, Version: "v1", Kind: name},
			Resource:         store.Resource{Group: group, Name: strings.ToLower(name) + "s"}, Namespaced: namespaced, ShortNames: short,
		}
	}
	return []catalog.Kind{
		kind("", "ConfigMap", true, "cm"), kind("apps", "Deployment", true, "deploy"), kind("", "Namespace", false),
		kind("", "Service", true), kind("serving.example", "Service", true),
	}
}

func TestAnEntryIsResolvedOrItsMistakeIsNamed(t *testing.T) {
	tests := []struct {
		entry          fleetv1.ResourceSelector
		group, mistake string
	}{
		{entry: fleetv1.ResourceSelector{Kind: "Deployment"}, group: "apps"},
		{entry: fleetv1.ResourceSelector{Kind: "Service", APIGroup: new("")}},
		{entry: fleetv1.ResourceSelector{Kind: "Service"}, mistake: `ambiguous; give apiGroup "" or "serving.example"`},
		{entry: fleetv1.ResourceSelector{Kind: "Deploymnet"}, mistake: `did you mean "Deployment"?`},
		{entry: fleetv1.ResourceSelector{Kind: "configmaps"}, mistake: `did you mean "ConfigMap"?`},
		{entry: fleetv1.ResourceSelector{Kind: "cm"}, mistake: `did you mean "ConfigMap"?`},
		{entry: fleetv1.ResourceSelector{Kind: "Zebra"}, mistake: "kubectl api-resources"},
		{entry: fleetv1.ResourceSelector{Kind: "Deployment", APIGroup: new("apps/v1")}, mistake: `did you mean apiGroup "apps"?`},
		{entry: fleetv1.ResourceSelector{Kind: "Namespace"}, mistake: "cluster-scoped"},
		{entry: fleetv1.ResourceSelector{Kind: "ConfigMap", LabelSelector: inRegion("not valid")}, mistake: "Invalid value"},
	}
	for _, test := range tests {
		resolved, mistakes := selection.Resources([]fleetv1.ResourceSelector{test.entry}, kinds(), false)
		switch {
		case test.mistake == "" && (len(resolved) != 1 || *resolved[0].APIGroup != test.group):
			t.Errorf("%+v resolves to %+v, with %q", test.entry, resolved, messages(mistakes))
		case test.mistake != "" && (len(resolved) > 0 || !strings.Contains(messages(mistakes), test.mistake)):
			t.Errorf("%+v gives %q, want %q", test.entry, messages(mistakes), test.mistake)
		}
	}
}

func TestACommandLineMayNameAKindAsKubectlDoes(t *testing.T) {
	for _, text := range []string{"Deployment", "deployments", "deploy", "deployment.apps", "deployments.v1.apps"} {
		if kind, err := selection.FindKind(text, kinds()); err != nil || kind.Kind != "Deployment" {
			t.Errorf("%s finds %q, %v", text, kind.Kind, err)
		}
	}
}

func TestNearestUndoesOneSlipInAnyOrderOfCandidates(t *testing.T) {
	words := []string{"frontend", "checkout", "payments"}
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom(words).Draw(t, "word")
		at := rapid.IntRange(0, len(word)-1).Draw(t, "at")
		slip := word[:at] + rapid.StringMatching("[a-z]{0,2}").Draw(t, "typed") + word[at+1:]
		if got, _ := selection.Nearest(slip, rapid.Permutation(slices.Clone(words)).Draw(t, "candidates")); got != word {
			t.Fatalf("%q is nearest to %q", got, slip)
		}
	})
}

func TestWhatBelongsToOneClusterIsNeverDelivered(t *testing.T) {
	configMap := schema.GroupKind{Kind: "ConfigMap"}
	cameFrom := func(origins string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: "x", Annotations: map[string]string{
			stamp.Annotation: stamp.Owner{Hub: "h", Workspace: "w"}.Stamp(configMap, "", "x"), stamp.OriginsAnnotation: origins,
		}}
	}
	const travels, silent, told = "travels", "stays in silence", "stays, and the status says so"
	tests := []struct {
		kind   string
		object metav1.ObjectMeta
		facts  selection.Candidate
		want   string
	}{
		{kind: "Pod", want: travels},
		{kind: "Endpoints", want: travels},
		{kind: "Service", object: metav1.ObjectMeta{Namespace: "shop", Name: "kubernetes"}, want: travels},
		{kind: "ConfigMap", object: cameFrom("elsewhere"), want: travels},
		{kind: "ConfigMap", object: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "Secret"}}}, want: travels},
		{kind: "Event", want: silent},
		{kind: "Lease.coordination.k8s.io", want: silent},
		{kind: "Placement.fleet.atoll.dev", want: silent},
		{kind: "Secret", facts: selection.Candidate{SecretType: "helm.sh/release.v1"}, want: silent},
		{kind: "ConfigMap", object: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}, want: silent},
		{kind: "ServiceAccount", object: metav1.ObjectMeta{Name: "default"}, facts: selection.Candidate{Computed: true}, want: silent},
		{kind: "ServiceAccount", object: metav1.ObjectMeta{Name: "default"}, want: told},
		{kind: "ConfigMap", object: metav1.ObjectMeta{Name: "kube-root-ca.crt"}, want: told},
		{kind: "Service", object: metav1.ObjectMeta{Namespace: "default", Name: "kubernetes"}, want: told},
		{kind: "Endpoints", facts: selection.Candidate{Selected: true}, want: told},
		{kind: "Secret", facts: selection.Candidate{MemberToken: true}, want: told},
		{kind: "Secret", facts: selection.Candidate{SecretType: "credentials.atoll.dev/root"}, want: told},
		{kind: "Secret", facts: selection.Candidate{SecretType: fleetv1.MemberTokenSecretType}, want: told},
		{kind: "Pod", object: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Controller: new(true)}}}, want: told},
		{kind: "ConfigMap", object: cameFrom("here,elsewhere"), want: told},
	}
	for _, test := range tests {
		candidate := test.facts
		candidate.Kind, candidate.Object, candidate.Workspace = schema.ParseGroupKind(test.kind), &test.object, "here"
		got := travels
		if exclusion := selection.Exclude(candidate); exclusion.Routine {
			got = silent
		} else if exclusion.Why != "" {
			got = told
		}
		if got != test.want {
			t.Errorf("%s %q with %+v %s, want that it %s", test.kind, test.object.Name, test.facts, got, test.want)
		}
	}
}
