package credentials_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

// placement writes the rows of a Placement of the request "web" on the member "eu", which is never reached.
type placement struct {
	workspace
	source    delivery.Source
	selection delivery.SelectionKey
}

func (w workspace) newPlacement() placement {
	p := placement{workspace: w, source: delivery.Source{Workspace: w.id, UID: types.UID("placement")}}
	p.selection = delivery.SelectionKey{Source: p.source, Object: delivery.ObjectID{GroupKind: requestv1.RequestKind.GroupKind(), Namespace: namespace, Name: "web"}}
	w.members.Set(store.Key{Workspace: w.id, Name: "eu"}, member.Member{ID: "id-of-eu"})
	return p
}

func (p placement) setPolicy(policy fleetv1.DeletionPolicy, suspend bool) {
	p.delivery.Orders.Set(p.source, delivery.Order{Namespace: namespace, DeletionPolicy: policy, Suspend: suspend})
}

func (p placement) selectMember() {
	p.delivery.Selections.Set(p.selection, delivery.Selection{Clusters: []string{"eu"}})
}

func (p placement) dropMember() { p.delivery.Selections.Delete(p.selection) }

func (p placement) pauseMember(paused bool) {
	edit(p.workspace, store.ResourceOf(fleetv1.ClusterResource.GroupResource()), "", "eu", func(c *fleetv1.Cluster) { c.Spec.Paused = paused })
}

func TestAMemberThatIsDroppedKeepsItsIdentityWheneverItKeepsItsSecret(t *testing.T) {
	w := newWorkspace(t)
	const prune, orphan = fleetv1.DeletionPolicyDelete, fleetv1.DeletionPolicyOrphan
	unjoin := func(p placement) { p.members.Delete(store.Key{Workspace: p.id, Name: "eu"}) }
	for name, c := range map[string]struct {
		policy fleetv1.DeletionPolicy
		// The identity outlasts keep, and not end.
		keep, end func(placement)
	}{
		"a policy that was Orphan until just now": {orphan, func(placement) {}, func(p placement) { p.setPolicy(prune, false); p.dropMember() }},
		"a policy that has just become Orphan":    {prune, func(p placement) { p.setPolicy(orphan, false); p.dropMember() }, unjoin},
		"a policy that changes too late": {orphan, func(p placement) {
			p.dropMember()
			p.rest()
			p.setPolicy(prune, false)
		}, unjoin},
		"a placement that is deleted while the request is failing": {prune, func(p placement) {
			p.request("web", "kind: AWSProviderSpec, statementEntries: [{}]")
			p.awaitFailure("web", "effect")
			p.setPolicy(orphan, false)
			p.rest()
			p.dropMember()
			p.delivery.Orders.Delete(p.source)
		}, func(p placement) { p.deleteRequest("web") }},
		"a suspension": {prune, func(p placement) { p.setPolicy(prune, true); p.dropMember() }, func(p placement) { p.setPolicy(prune, false) }},
		"a pause":      {prune, func(p placement) { p.pauseMember(true); p.dropMember() }, func(p placement) { p.pauseMember(false) }},
	} {
		p := w.newWorkspace().newPlacement()
		cloud := p.onAWS("mode: Mint, clusters: {}")
		p.setPolicy(c.policy, false)
		p.selectMember()
		p.request("web", allowing("s3:GetObject"))
		p.until("the member has a key", func() bool { return kinds(cloud.Contents()) == "key user" })
		p.rest()
		c.keep(p)
		p.rest()
		equal(t, "contents after "+name, kinds(cloud.Contents()), "key user")
		c.end(p)
		p.until("the identity is revoked after "+name, func() bool { return cloud.Contents() == nil })
	}
}

func TestARootNeverTravelsAndAMadeSecretOnlyIfNoMemberGetsItsOwn(t *testing.T) {
	p := newWorkspace(t).newPlacement()
	custodyOf := func(secret string) string {
		p.rest()
		object := delivery.ObjectID{Namespace: namespace, Name: secret}
		object.Kind = "Secret"
		if custody, kept := p.delivery.Custodies.Peek(delivery.Subject{Workspace: p.id, Object: object}); kept {
			return "kept: " + custody.Retained
		}
		return "free"
	}
	const asRoot = "kept: it holds a cloud account's root credentials"
	p.onAWS("mode: Mint")
	equal(t, "the root", custodyOf("root"), asRoot)
	p.request("web", allowing("s3:GetObject"))
	p.awaitProvisioned("web")
	equal(t, "the secret of a request that is not placed", custodyOf("web"), "kept: ")
	p.selectMember()
	equal(t, "that of one that is", custodyOf("web"), "kept: each cluster gets its own credentials from credentialsrequest shop/web")

	storetest.Delete(t, p.store, accounts, store.Key{Workspace: p.id, Name: "default"})
	equal(t, "the root of an identity whose account is gone", custodyOf("root"), asRoot)
	p.deleteRequest("web")
	p.awaitGone("web")
	equal(t, "what nothing needs", []string{custodyOf("root"), custodyOf("web")}, []string{"free", "free"})
}

func TestARoleFollowsItsClustersIssuerLetterForLetter(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: ShortLived, manageRoles: true, checkEvery: 1s")
	w.request("web", allowing("s3:GetObject"), "serviceAccountNames: [web]")
	w.awaitProvisioned("web")
	role := strings.TrimPrefix(cloud.Contents()[1], "role ")
	cloud.Intercept(func(call string) cloudtest.Verdict {
		cloud.Do(func() {
			for provider := range cloud.Providers {
				if strings.Contains(cloud.Roles[role].Trust, `"`+provider+`"`) {
					return
				}
			}
			t.Errorf("at %s, the role trusts no provider that exists", call)
		})
		return cloudtest.Serve
	})

	w.issuer.Store(new("https://moved.example/tenant/"))
	w.until("only the new provider is left", func() bool {
		return slices.Equal(cloud.Contents(), []string{"provider moved.example/tenant/", "role " + role})
	})
	cloud.Do(func() { contains(t, cloud.Roles[role].Trust, `"moved.example/tenant/:sub"`) })
	cloud.Intercept(nil)
	w.deleteRequest("web")
	w.awaitGone("web")
	equal(t, "what is left", cloud.Contents(), nil)
}
