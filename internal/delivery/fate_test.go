package delivery

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/store"
)

func TestAnUnwantedCopyGetsThePolicyThatItWasSentUnder(t *testing.T) {
	only := func(name string) []fleetv1.ResourceSelector {
		return []fleetv1.ResourceSelector{{APIGroup: new(""), Kind: "ConfigMap", Name: name}}
	}
	type claims = []fleetv1.LedgerClaim
	deletes := fleetv1.LedgerClaim{Source: "a", DeletionPolicy: fleetv1.DeletionPolicyDelete}
	orphans := fleetv1.LedgerClaim{Source: "b", DeletionPolicy: fleetv1.DeletionPolicyOrphan}
	orphansOther := fleetv1.LedgerClaim{Source: "b", DeletionPolicy: fleetv1.DeletionPolicyOrphan, Resources: only("other")}
	deletesOther := fleetv1.LedgerClaim{Source: "a", DeletionPolicy: fleetv1.DeletionPolicyDelete, Resources: only("other")}
	lists := fleetv1.LedgerClaim{Source: "b", DeletionPolicy: fleetv1.DeletionPolicyOrphan, Resources: only("other"), Objects: []fleetv1.LedgerObject{{Kind: "Secret", Namespace: "shop", Name: "x"}}}
	deletesByLabel := fleetv1.LedgerClaim{Source: "a", DeletionPolicy: fleetv1.DeletionPolicyDelete, Resources: only("")}
	deletesByLabel.Resources[0].LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}

	tests := map[string]struct {
		kind   string
		prune  string
		claims claims
		// order is that of source a, if it still exists.
		order *Order
		want  Fate
	}{
		"no claim proves nothing":                         {kind: "ConfigMap", want: Unclaimed},
		"a deleted placement's policy lasts":              {kind: "ConfigMap", claims: claims{deletes}, want: Delete},
		"a placement knows better than a ledger":          {kind: "ConfigMap", claims: claims{deletes}, order: &Order{DeletionPolicy: fleetv1.DeletionPolicyOrphan}, want: Orphan},
		"of two policies the gentler wins":                {kind: "ConfigMap", claims: claims{orphans, deletes}, want: Orphan},
		"a claim on other objects has no say":             {kind: "ConfigMap", claims: claims{deletes, orphansOther}, want: Delete},
		"even if there is no other":                       {kind: "ConfigMap", claims: claims{deletesOther}, want: Unclaimed},
		"a copy may have lost the label that selected it": {kind: "ConfigMap", claims: claims{deletesByLabel}, want: Delete},
		"a definition made anew prunes nothing":           {kind: "Widget", claims: claims{deletes}, order: &Order{Served: map[schema.GroupKind]types.UID{{Kind: "Widget"}: "new"}}, want: Undefined},
		"a cluster being unjoined is no doubt":            {kind: "ConfigMap", claims: claims{deletes}, order: &Order{UnsureOfClusters: true, Leaving: []string{"eu"}}, want: Delete},
		"a suspension prunes nothing":                     {kind: "ConfigMap", claims: claims{deletes}, order: &Order{Suspend: true}, want: Withheld},
		"a claim may list the object":                     {kind: "Secret", claims: claims{deletesOther, lists}, want: Orphan},
		"a claim is left":                                 {kind: "PersistentVolumeClaim", claims: claims{deletes}, want: Protect},
		"unless it is annotated":                          {kind: "PersistentVolumeClaim", prune: "true", claims: claims{deletes}, want: Delete},
		"which does not overrule Orphan":                  {kind: "PersistentVolumeClaim", prune: "true", claims: claims{orphans}, want: Orphan},
		"a lost definition prunes nothing":                {kind: "Widget", claims: claims{deletes}, order: &Order{Served: map[schema.GroupKind]types.UID{{Kind: "Pod"}: ""}}, want: Undefined},
		"a misspelt kind prunes nothing":                  {kind: "ConfigMap", claims: claims{deletes}, order: &Order{UnsureOfObjects: true, Resources: only("other")}, want: Hold},
		"but what is still selected":                      {kind: "ConfigMap", claims: claims{deletes}, order: &Order{UnsureOfObjects: true, Resources: only("x")}, want: Delete},
		"a misspelt cluster prunes nothing":               {kind: "ConfigMap", claims: claims{deletes}, order: &Order{UnsureOfClusters: true}, want: Hold},
		"but on a cluster still selected":                 {kind: "ConfigMap", claims: claims{deletes}, order: &Order{UnsureOfClusters: true, Clusters: []string{"eu"}}, want: Delete},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for i := range test.claims {
				test.claims[i].Namespace = "shop"
			}
			c := Copy{store.Key{Name: "eu"}, ObjectID{schema.GroupKind{Kind: test.kind}, "shop", "x"}}
			orders := map[types.UID]Order{}
			if test.order != nil {
				orders["a"] = *test.order
			}
			live := &metav1.ObjectMeta{Annotations: map[string]string{fleetv1.PruneAnnotation: test.prune}}
			if got := judge(c, live, test.claims, orders).fate; got != test.want {
				t.Errorf("fate = %d, want %d", got, test.want)
			}
		})
	}
}
