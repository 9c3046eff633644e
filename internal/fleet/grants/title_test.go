package grants

import (
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/store"
)

// loanTo returns what the workspace "org" lends to a team named cert, by one grant for each list of namespaces.
func loanTo(workspace string, grants ...[]string) loan {
	l := loan{tenant: tenant{store.Key{Workspace: "org", Name: "eu-1"}, workspace}}
	for i, namespaces := range grants {
		grant := &fleetv1.ClusterGrant{Spec: fleetv1.ClusterGrantSpec{Namespaces: namespaces, PodSecurity: "baseline"}}
		grant.Name = string(rune('a' + i))
		l.terms = append(l.terms, termsOf(grant, "cert"))
	}
	return l
}

// madeBy returns a namespace as the hub makes it for a loan.
func madeBy(hub string, l loan, name string) *member.Object {
	return &member.Object{ObjectMeta: title{hub: hub, loan: l, name: name}.namespace(terms{})}
}

func TestWhoMayHaveANamespace(t *testing.T) {
	ours, theirs := loanTo("us", []string{"${workspace}-*", "${workspace}", "*-public", "legacy"}), loanTo("them")
	elsewhere := theirs
	elsewhere.lender.Workspace = "other-org"
	unmarked := &member.Object{}
	for reason, c := range map[string]struct {
		name, holder string
		live         *member.Object
		refusal      string
	}{
		"a pattern covers a new one":                {name: "cert-web"},
		"and one made for the team":                 {name: "cert-web", holder: "us", live: madeBy("hub", ours, "cert-web")},
		"but not one that exists":                   {name: "cert-manager", live: unmarked, refusal: "must name it in full"},
		"nor does the bare variable":                {name: "cert", live: unmarked, refusal: "must name it in full"},
		"nor one that repeats another's marks":      {name: "cert-sub", live: madeBy("hub", ours, "cert-web"), refusal: "must name it in full"},
		"nor one that another team has left":        {name: "cert-web", live: madeBy("hub", theirs, "cert-web"), refusal: "may still hold its data"},
		"nor the same ID's on another hub":          {name: "cert-web", live: madeBy("other", ours, "cert-web"), refusal: "may still hold its data"},
		"nor a system one, even if it is absent":    {name: "kube-public", refusal: "the system's"},
		"a full name covers one that exists":        {name: "legacy", live: unmarked},
		"and one that this owner has taken back":    {name: "legacy", live: madeBy("hub", theirs, "legacy")},
		"but not one that another owner lent":       {name: "legacy", live: madeBy("hub", elsewhere, "legacy"), refusal: "belongs to another workspace"},
		"the ledger's holder comes before the rest": {name: "cert-web", holder: "them", refusal: "claimed it first"},
		"an entry must match":                       {name: "shop", refusal: "is not granted"},
		"cluster-scoped objects need a role":        {name: "", refusal: "is not granted"},
	} {
		_, obstacle := title{hub: "hub", loan: ours, name: c.name, live: c.live, holder: c.holder}.judge()
		if (obstacle == nil) != (c.refusal == "") || obstacle != nil && !strings.Contains(obstacle.Message, c.refusal) {
			t.Errorf("%s: got %+v, want %q", reason, obstacle, c.refusal)
		}
	}
}

func TestAFullNameDecidesBeforeAPatternAndThenTheOlderGrant(t *testing.T) {
	l := loanTo("us", []string{"cert-*"}, []string{"*", "cert-db"})
	for namespace, want := range map[string]string{"cert-web": "a", "cert-db": "b", "shop": "b"} {
		if on, _ := l.covering(namespace); on.grant != want {
			t.Errorf("%s falls under grant %q, want %q", namespace, on.grant, want)
		}
	}
}

func TestOnlyANamespaceThatExistedKeepsAStricterLevel(t *testing.T) {
	const label = "pod-security.kubernetes.io/enforce"
	l := loanTo("us", []string{"app"})
	for _, c := range []struct {
		live      *member.Object
		has, want string
	}{
		{&member.Object{}, "restricted", "restricted"},
		{&member.Object{}, "privileged", "baseline"},
		{&member.Object{}, "nonsense", "baseline"},
		{madeBy("hub", l, "app"), "restricted", "baseline"},
	} {
		metav1.SetMetaDataLabel(&c.live.ObjectMeta, label, c.has)
		if got := (title{hub: "hub", loan: l, name: "app", live: c.live}).namespace(l.terms[0]).Labels[label]; got != c.want {
			t.Errorf("%s with %v becomes %s, want %s", c.has, c.live.Annotations, got, c.want)
		}
	}
}

func TestATeamGetsOneClusterForEachNameAndEachMember(t *testing.T) {
	offer := func(owner, name, id string) candidate {
		return candidate{loan{tenant: tenant{lender: store.Key{Name: name}}, ownerPath: owner}, id}
	}
	has := func(name, id, grantedBy string) *fleetv1.Cluster {
		return &fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: fleetv1.ClusterSpec{GrantedBy: grantedBy}, Status: fleetv1.ClusterStatus{ID: id}}
	}
	made, refused := choose([]candidate{
		offer("near", "kept", "1"), offer("near", "new", "2"), offer("near", "own", "3"), offer("near", "alias", "4"),
		offer("far", "kept", "5"), offer("far", "new", "6"), offer("far", "twin", "2"),
	}, []*fleetv1.Cluster{has("kept", "5", "far"), has("own", "4", "")})
	var got []string
	for _, l := range made {
		got = append(got, l.ownerPath+"/"+l.lender.Name)
	}
	if want := []string{"far/kept", "near/new"}; !reflect.DeepEqual(got, want) || len(refused) != 5 {
		t.Errorf("got %v and %d refusals, want %v and 5", got, len(refused), want)
	}
}
