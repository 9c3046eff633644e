package v1alpha1_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/api/apis/v1alpha1"
	"github.com/atoll-dev/atoll/api/apis/v1alpha2"
)

func narrowClaim() v1alpha2.ExportedClaim {
	return v1alpha2.ExportedClaim{
		PermissionClaim: v1alpha2.PermissionClaim{ClaimedResource: v1alpha2.ClaimedResource{Resource: "secrets"}, Verbs: []string{"get"}},
		DefaultSelector: &v1alpha2.PermissionClaimSelector{LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}},
	}
}

func same[T any](t *testing.T, got, want T, err error) {
	t.Helper()
	if err != nil || !equality.Semantic.DeepEqual(got, want) {
		t.Fatalf("error %v\ngot  %+v\nwant %+v", err, got, want)
	}
}

func TestAnEditInTheOlderVersionKeepsVerbsAndSelectors(t *testing.T) {
	binding := &v1alpha2.APIBinding{Spec: v1alpha2.APIBindingSpec{PermissionClaims: []v1alpha2.AcceptablePermissionClaim{narrowClaim().Answer(v1alpha2.ClaimRejected)}}}
	older, err := v1alpha1.BindingFromV1alpha2(binding)
	if err != nil {
		t.Fatal(err)
	}
	older.Spec.PermissionClaims[0].State = v1alpha2.ClaimAccepted
	back, err := older.ToV1alpha2()
	same(t, back.Spec.PermissionClaims, []v1alpha2.AcceptablePermissionClaim{narrowClaim().Answer(v1alpha2.ClaimAccepted)}, err)
	same(t, back.Annotations, nil, nil)

	older.Spec.PermissionClaims = nil
	back, err = older.ToV1alpha2()
	same(t, back.Spec.PermissionClaims, nil, err)
}

func TestAnExportSurvivesTheWayThroughEitherVersion(t *testing.T) {
	newer := v1alpha2.APIExportSpec{
		Resources:        []v1alpha2.ResourceSchema{{Name: "cowboys", Group: "wild.west", Schema: "today.cowboys.wild.west", Storage: v1alpha2.ResourceStorage{CRD: &v1alpha2.CRDStorage{}}}},
		PermissionClaims: []v1alpha2.ExportedClaim{narrowClaim()},
	}
	down, err := v1alpha1.ExportFromV1alpha2(&v1alpha2.APIExport{Spec: newer})
	same(t, down.Spec.LatestResourceSchemas, []string{"today.cowboys.wild.west"}, err)
	up, err := down.ToV1alpha2()
	same(t, up.Spec, newer, err)

	older := v1alpha1.APIExportSpec{PermissionClaims: []v1alpha1.PermissionClaim{{
		ClaimedResource: v1alpha2.ClaimedResource{Resource: "secrets"},
		ClaimScope:      v1alpha1.ClaimScope{ResourceSelector: []v1alpha1.ResourceSelector{{Name: "db"}}},
	}}}
	up, err = (&v1alpha1.APIExport{Spec: older}).ToV1alpha2()
	same(t, up.Spec.PermissionClaims[0].Verbs, []string{"*"}, err)
	down, err = v1alpha1.ExportFromV1alpha2(up)
	same(t, down.Spec, older, err)
}
