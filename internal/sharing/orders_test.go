package sharing_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
)

var (
	exports      = store.ResourceOf(apis.APIExports.GroupResource())
	bindings     = store.ResourceOf(apis.APIBindings.GroupResource())
	schemas      = store.ResourceOf(apisv1alpha1.APIResourceSchemas.GroupResource())
	roles        = store.Resource{Group: rbacv1.GroupName, Name: "clusterroles"}
	roleBindings = store.Resource{Group: rbacv1.GroupName, Name: "clusterrolebindings"}
)

var exhaustive = flag.Bool("exhaustive", false, "try each of the 720 orders with each late table, which takes minutes")

const west = "wild.west"

// story is three workspaces. Export A in the first serves sheriffs under a maximal permission policy, export B in
// the second claims them and deputies by A's identity, and the tenant binds both.
type story struct {
	*fixture

	a, b, tenant, key string
	order             []int
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

// exportNamed spares an export the endpoint slice, which has no part in the story.
func exportNamed(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Annotations: map[string]string{apis.SkipEndpointSliceAnnotation: "true"}}
}

func (f *fixture) newStory(order []int) *story {
	id := strings.ToLower(rand.Text())
	return &story{fixture: f, a: "a" + id, b: "b" + id, tenant: "t" + id, key: id, order: order}
}

func (s *story) identity() string {
	sum := sha256.Sum256([]byte(s.key))
	return hex.EncodeToString(sum[:])
}

func (s *story) prepare() {
	for _, workspace := range []string{s.a, s.b, s.tenant} {
		s.put(workspace, store.Resource{Group: "core.kcp.io", Name: "logicalclusters"}, &metav1.PartialObjectMetadata{ObjectMeta: named("cluster")})
	}
	s.put(s.a, store.Resource{Name: "namespaces"}, &corev1.Namespace{ObjectMeta: named("keys")})
	s.put(s.b, store.Resource{Name: "namespaces"}, &corev1.Namespace{ObjectMeta: named(apis.IdentityNamespace)})
	s.allow(s.b, "controller", "apis.kcp.io", "apiexports/content")
	s.put(s.tenant, s.stored("sheriffs"), &metav1.PartialObjectMetadata{ObjectMeta: named("wyatt")})
}

func (s *story) stored(plural string) store.Resource {
	return store.Resource{Group: west, Name: plural, Identity: s.identity()}
}

func (s *story) allow(workspace, name, group, resource string) {
	s.put(workspace, roles, &rbacv1.ClusterRole{ObjectMeta: named("role"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{"list"}}}})
	s.put(workspace, roleBindings, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("role"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "role"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	})
}

func (s *story) putSchema(plural, kind string) {
	s.put(s.a, schemas, &apisv1alpha1.APIResourceSchema{ObjectMeta: named("v1." + plural + "." + west), Spec: apisv1alpha1.APIResourceSchemaSpec{
		Group: west, Scope: apiextensionsv1.ClusterScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: plural, Kind: kind},
		Versions: []apisv1alpha1.APIResourceVersion{{Name: "v1", Served: true, Storage: true, Schema: runtime.RawExtension{Raw: []byte(`{"type":"object"}`)}}},
	}})
}

// putA creates export A, or edits its resources.
func (s *story) putA(plurals ...string) {
	export := &apis.APIExport{ObjectMeta: exportNamed("a"), Spec: apis.APIExportSpec{
		Identity:                &apis.Identity{SecretRef: &corev1.SecretReference{Namespace: "keys", Name: "a"}},
		MaximalPermissionPolicy: &apis.MaximalPermissionPolicy{Local: &apis.LocalPolicy{}},
	}}
	if stored := s.Store().Get(exports, store.Key{Workspace: s.a, Name: "a"}); stored != nil {
		export = decoded[*apis.APIExport](s, stored).DeepCopy()
	}
	export.Spec.Resources = nil
	for _, plural := range plurals {
		export.Spec.Resources = append(export.Spec.Resources, apis.ResourceSchema{Name: plural, Group: west, Schema: "v1." + plural + "." + west})
	}
	s.put(s.a, exports, export)
}

func decoded[T store.Typed](s *story, object *store.Object) T {
	typed, err := store.Decode[T](object)
	if err != nil {
		s.t.Error(err)
	}
	return typed
}

func (s *story) claims() (claims []apis.ExportedClaim) {
	for _, plural := range []string{"sheriffs", "deputies"} {
		resource := apis.ClaimedResource{Group: west, Resource: plural, IdentityHash: s.identity()}
		claims = append(claims, apis.ExportedClaim{PermissionClaim: apis.PermissionClaim{ClaimedResource: resource, Verbs: []string{"*"}}})
	}
	return claims
}

func (s *story) bind(workspace, export string, claims []apis.ExportedClaim) {
	binding := &apis.APIBinding{ObjectMeta: named(export), Spec: apis.APIBindingSpec{Reference: apis.BindingReference{Export: apis.ExportReference{Path: workspace, Name: export}}}}
	for _, claim := range claims {
		binding.Spec.PermissionClaims = append(binding.Spec.PermissionClaims, claim.Answer(apis.ClaimAccepted))
	}
	s.put(s.tenant, bindings, binding)
}

type step struct {
	name string
	take func(*story)
}

var steps = []step{
	{"A", func(s *story) { s.putA("sheriffs") }},
	{"schema", func(s *story) { s.putSchema("sheriffs", "Sheriff") }},
	{"identity", func(s *story) {
		s.put(s.a, store.Resource{Name: "secrets"}, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "keys", Name: "a"}, Data: map[string][]byte{"key": []byte(s.key)}})
	}},
	{"B", func(s *story) {
		s.put(s.b, exports, &apis.APIExport{ObjectMeta: exportNamed("b"), Spec: apis.APIExportSpec{PermissionClaims: s.claims()}})
	}},
	{"bindings", func(s *story) {
		s.bind(s.b, "b", s.claims())
		s.bind(s.a, "a", nil)
	}},
	{"policy", func(s *story) { s.allow(s.a, apis.MaximalPolicyPrefix+"controller", west, "*") }},
}

func permutations(n int) [][]int {
	if n == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, shorter := range permutations(n - 1) {
		for i := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), i, n-1))
		}
	}
	return all
}

func (s *story) enter(info *request.RequestInfo) (context.Context, error) {
	ctx := request.WithUser(store.WithWorkspace(context.Background(), s.b), &user.DefaultInfo{Name: "controller"})
	return s.sharing.Services()["apiexport"].Enter(ctx, s.b+"/b", virtual.Wildcard, info)
}

// seenByB describes B's virtual workspace and its status, and what the tenant serves.
func (s *story) seenByB() string {
	var seen []string
	ctx, err := s.enter(&request.RequestInfo{Verb: "get", Path: "/apis"})
	if err != nil {
		return err.Error()
	}
	scope, _ := virtual.ScopeFrom(ctx)
	for _, plural := range []string{"sheriffs", "deputies"} {
		discovered := slices.ContainsFunc(scope.Custom, func(d catalog.Defined) bool { return d.GroupResource().Resource == plural })
		listed := "refused"
		if ctx, err := s.enter(&request.RequestInfo{IsResourceRequest: true, Verb: "list", APIGroup: west, Resource: plural}); err == nil {
			objects, _, _ := s.Store().Snapshot(s.stored(plural), store.Key{Workspace: store.WorkspaceFrom(ctx)}, 0)
			listed = fmt.Sprint(len(objects))
		}
		_, bound := s.catalog.KindAt(s.View(ctx), s.tenant, s.stored(plural))
		seen = append(seen, fmt.Sprintf("%s: discovered %t, listed %s, bound %t", plural, discovered, listed, bound))
	}
	export := decoded[*apis.APIExport](s, s.Store().Get(exports, store.Key{Workspace: s.b, Name: "b"}))
	binding := decoded[*apis.APIBinding](s, s.Store().Get(bindings, store.Key{Workspace: s.tenant, Name: "b"}))
	return fmt.Sprintf("%s; resolved %t, applied %t", strings.Join(seen, "; "),
		meta.IsStatusConditionTrue(export.Status.Conditions, apis.ClaimsResolved), meta.IsStatusConditionTrue(binding.Status.Conditions, apis.PermissionClaimsApplied))
}

func (f *fixture) expect(stories []*story, when, want string) {
	f.t.Helper()
	f.settle()
	for _, s := range stories {
		if got := s.seenByB(); got != want {
			var order []string
			for _, i := range s.order {
				order = append(order, steps[i].name)
			}
			f.t.Fatalf("%s, in the order %v:\ngot  %s\nwant %s", when, order, got, want)
		}
	}
}

// The checks are made as soon as no controller is queued or running. One that waited for a timer would fail them.
//
// Each late table meets all 120 orders of the steps that controllers read. The policy is read only by requests, and
// the six places that it can take are dealt out among them, so that each of the 720 orders is tried once.
func TestAClaimOnAnotherExportConvergesInEveryOrderWhicheverTableIsLate(t *testing.T) {
	for turn, late := range []string{"none", "apiexports", "apiresourceschemas", "secrets", "apibindings", "clusterrolebindings"} {
		t.Run(late, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, late)
			var stories []*story
			for i, order := range permutations(len(steps)) {
				if *exhaustive || (i+i/len(steps))%len(steps) == turn {
					stories = append(stories, f.newStory(order))
				}
			}
			each(stories, (*story).prepare)
			for i := range steps {
				each(stories, func(s *story) { steps[s.order[i]].take(s) })
				f.rest()
			}
			f.expect(stories, "at first",
				"sheriffs: discovered true, listed 1, bound true; deputies: discovered false, listed refused, bound false; resolved false, applied false")

			each(stories, func(s *story) {
				s.putA("sheriffs", "deputies")
				s.putSchema("deputies", "Deputy")
			})
			f.expect(stories, "once A has gained deputies",
				"sheriffs: discovered true, listed 1, bound true; deputies: discovered true, listed 0, bound true; resolved true, applied true")

			each(stories, func(s *story) { s.putA("deputies") })
			f.expect(stories, "once A has lost sheriffs",
				"sheriffs: discovered false, listed refused, bound true; deputies: discovered true, listed 0, bound true; resolved false, applied false")
		})
	}
}

func TestASchemaIsRetainedForAsLongAsAnyoneRefersToIt(t *testing.T) {
	f := newFixture(t, "none")
	s := f.newStory(nil)
	s.prepare()
	for _, step := range steps {
		step.take(s)
	}
	retained := func(want int, when string) {
		t.Helper()
		f.settle()
		if got := len(f.catalog.Retained.List(f.View(t.Context()), "root", "")); got != want {
			t.Fatalf("%s, %d schemas are retained; want %d", when, got, want)
		}
	}
	retained(1, "while it is exported")
	if err := f.Store().Purge(t.Context(), s.a); err != nil {
		t.Fatal(err)
	}
	retained(1, "with the provider gone")
	if _, served := f.catalog.KindAt(f.View(t.Context()), s.tenant, s.stored("sheriffs")); !served {
		t.Fatal("the tenant cannot read its sheriffs with the provider gone")
	}
	if err := f.Store().Purge(t.Context(), s.tenant); err != nil {
		t.Fatal(err)
	}
	retained(0, "with the tenant gone too")
}
