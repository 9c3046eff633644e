package v1alpha1

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/api/apis/v1alpha2"
)

// What one version cannot hold of a claim rides in these annotations, as a JSON list of the other version's
// claims. An entry counts only while the spec has a claim on the same resource.
const (
	exportedClaimsAnnotation = "apis.v1alpha2.kcp.io/permission-claims"
	answersAnnotation        = "apis.v1alpha2.kcp.io/acceptable-permission-claims"
	scopesAnnotation         = "apis.v1alpha2.kcp.io/v1alpha1-permission-claims"
)

// ToV1alpha2 converts an export. The result shares parts with it.
func (e *APIExport) ToV1alpha2() (*v1alpha2.APIExport, error) {
	out := &v1alpha2.APIExport{TypeMeta: typeMeta(v1alpha2.GroupVersion.String(), e.Kind), ObjectMeta: withoutOverflow(e.ObjectMeta), Status: e.Status}
	out.Spec.Identity, out.Spec.MaximalPermissionPolicy = e.Spec.Identity, e.Spec.MaximalPermissionPolicy
	for _, name := range e.Spec.LatestResourceSchemas {
		_, resource, _ := strings.Cut(name, ".")
		plural, group, _ := strings.Cut(resource, ".")
		out.Spec.Resources = append(out.Spec.Resources, v1alpha2.ResourceSchema{Name: plural, Group: group, Schema: name, Storage: v1alpha2.ResourceStorage{CRD: &v1alpha2.CRDStorage{}}})
	}
	kept, err := overflow[v1alpha2.ExportedClaim](e.ObjectMeta, exportedClaimsAnnotation)
	if err != nil {
		return nil, err
	}
	for _, claim := range e.Spec.PermissionClaims {
		converted := unlimited(claim.ClaimedResource)
		if i := slices.IndexFunc(kept, func(k v1alpha2.ExportedClaim) bool { return k.ClaimedResource == claim.ClaimedResource }); i >= 0 {
			converted = kept[i]
		}
		out.Spec.PermissionClaims = append(out.Spec.PermissionClaims, converted)
	}
	return out, setOverflow(&out.ObjectMeta, scopesAnnotation, e.Spec.PermissionClaims, hasOwnScope)
}

// ExportFromV1alpha2 converts an export. The result shares parts with it.
func ExportFromV1alpha2(e *v1alpha2.APIExport) (*APIExport, error) {
	out := &APIExport{TypeMeta: typeMeta(GroupVersion.String(), e.Kind), ObjectMeta: withoutOverflow(e.ObjectMeta), Status: e.Status}
	out.Spec.Identity, out.Spec.MaximalPermissionPolicy = e.Spec.Identity, e.Spec.MaximalPermissionPolicy
	for _, resource := range e.Spec.Resources {
		out.Spec.LatestResourceSchemas = append(out.Spec.LatestResourceSchemas, resource.Schema)
	}
	scopes := scopesOf(e.ObjectMeta)
	for _, claim := range e.Spec.PermissionClaims {
		out.Spec.PermissionClaims = append(out.Spec.PermissionClaims, scoped(claim.ClaimedResource, scopes))
	}
	return out, setOverflow(&out.ObjectMeta, exportedClaimsAnnotation, e.Spec.PermissionClaims, func(c v1alpha2.ExportedClaim) bool {
		return !equality.Semantic.DeepEqual(c, unlimited(c.ClaimedResource))
	})
}

// ToV1alpha2 converts a binding. The result shares parts with it.
func (b *APIBinding) ToV1alpha2() (*v1alpha2.APIBinding, error) {
	out := &v1alpha2.APIBinding{TypeMeta: typeMeta(v1alpha2.GroupVersion.String(), b.Kind), ObjectMeta: withoutOverflow(b.ObjectMeta), Status: b.Status}
	out.Spec.Reference = b.Spec.Reference
	kept, err := overflow[v1alpha2.AcceptablePermissionClaim](b.ObjectMeta, answersAnnotation)
	if err != nil {
		return nil, err
	}
	var scopes []PermissionClaim
	for _, claim := range b.Spec.PermissionClaims {
		converted := unlimited(claim.ClaimedResource).Answer(claim.State)
		if i := slices.IndexFunc(kept, func(k v1alpha2.AcceptablePermissionClaim) bool { return k.ClaimedResource == claim.ClaimedResource }); i >= 0 {
			converted.ScopedPermissionClaim = kept[i].ScopedPermissionClaim
		}
		out.Spec.PermissionClaims, scopes = append(out.Spec.PermissionClaims, converted), append(scopes, claim.PermissionClaim)
	}
	return out, setOverflow(&out.ObjectMeta, scopesAnnotation, scopes, hasOwnScope)
}

// BindingFromV1alpha2 converts a binding. The result shares parts with it.
func BindingFromV1alpha2(b *v1alpha2.APIBinding) (*APIBinding, error) {
	out := &APIBinding{TypeMeta: typeMeta(GroupVersion.String(), b.Kind), ObjectMeta: withoutOverflow(b.ObjectMeta), Status: b.Status}
	out.Spec.Reference = b.Spec.Reference
	scopes := scopesOf(b.ObjectMeta)
	for _, claim := range b.Spec.PermissionClaims {
		out.Spec.PermissionClaims = append(out.Spec.PermissionClaims, AcceptablePermissionClaim{PermissionClaim: scoped(claim.ClaimedResource, scopes), State: claim.State})
	}
	return out, setOverflow(&out.ObjectMeta, answersAnnotation, b.Spec.PermissionClaims, func(c v1alpha2.AcceptablePermissionClaim) bool {
		return !equality.Semantic.DeepEqual(c, unlimited(c.ClaimedResource).Answer(c.State))
	})
}

func typeMeta(version, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: version, Kind: kind}
}

func unlimited(resource v1alpha2.ClaimedResource) v1alpha2.ExportedClaim {
	return v1alpha2.ExportedClaim{PermissionClaim: v1alpha2.PermissionClaim{ClaimedResource: resource, Verbs: []string{v1alpha2.AllVerbs}}}
}

func hasOwnScope(c PermissionClaim) bool { return !c.All || len(c.ResourceSelector) > 0 }

// scopesOf ignores a broken annotation, which restricts nothing, so that a stored object can always be read.
func scopesOf(meta metav1.ObjectMeta) []PermissionClaim {
	scopes, _ := overflow[PermissionClaim](meta, scopesAnnotation)
	return scopes
}

func scoped(resource v1alpha2.ClaimedResource, scopes []PermissionClaim) PermissionClaim {
	if i := slices.IndexFunc(scopes, func(c PermissionClaim) bool { return c.ClaimedResource == resource }); i >= 0 {
		return scopes[i]
	}
	return PermissionClaim{ClaimedResource: resource, ClaimScope: ClaimScope{All: true}}
}

func withoutOverflow(meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.Annotations = maps.Clone(meta.Annotations)
	for _, key := range []string{exportedClaimsAnnotation, answersAnnotation, scopesAnnotation} {
		delete(meta.Annotations, key)
	}
	return meta
}

func overflow[C any](meta metav1.ObjectMeta, key string) (claims []C, err error) {
	if text, ok := meta.Annotations[key]; ok {
		if err := json.Unmarshal([]byte(text), &claims); err != nil {
			return nil, fmt.Errorf("the annotation %s is not a list of claims: %w", key, err)
		}
	}
	return claims, nil
}

// setOverflow keeps the claims that the other version cannot hold.
func setOverflow[C any](meta *metav1.ObjectMeta, key string, claims []C, overflows func(C) bool) error {
	claims = slices.DeleteFunc(slices.Clone(claims), func(c C) bool { return !overflows(c) })
	if len(claims) == 0 {
		return nil
	}
	text, err := json.Marshal(claims)
	metav1.SetMetaDataAnnotation(meta, key, string(text))
	return err
}
