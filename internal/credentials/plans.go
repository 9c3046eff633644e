package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// method is how an identity gets its credentials. Records hold these values.
type method string

const (
	byKey   method = "Key"   // a user or service account that the hub makes
	byRoot  method = "Root"  // the root credentials
	byToken method = "Token" // an identity that the request names
	byRole  method = "Role"  // a role that the hub makes
)

// makesIdentity reports whether there is anything in the cloud to revoke.
func (m method) makesIdentity() bool { return m == byKey || m == byRole }

// trouble is a failure, under the type of the condition that reports it.
type trouble struct {
	condition, message string
}

func cannotGrant(format string, args ...any) trouble {
	return trouble{requestv1.ProvisionFailure, fmt.Sprintf(format, args...)}
}

// plan is what should be done for a seat.
type plan struct {
	bid
	terms terms
	// outbid is set if an older request has the slot, and taken if the workspace has a Secret of that
	// name which the hub did not make.
	outbid, taken bool
	// trouble or waiting keeps the seat from being served. What it already has is kept.
	trouble trouble
	waiting string
	// supply is set if someone else has to make the Secret, and tells them so.
	supply string

	// method is set if the hub makes the Secret.
	method   method
	identity cloud.Identity
	// member is the ID of the seat's member.
	member string
	// digest changes with all that a grant depends on.
	digest string
	// token is the Secret of the method byToken.
	token cloud.Secret
}

// active reports whether the seat's identity should be made and kept current.
func (p plan) active() bool {
	return p.method != "" && p.trouble == trouble{} && p.waiting == "" && !p.deleting
}

func (p plan) key() identityKey { return identityKey{p.seat.workspace(), p.account, p.identity.Owner} }

func plannedIdentity(_ seat, p plan) []identityKey {
	if !p.active() {
		return nil
	}
	return []identityKey{p.key()}
}

// circumstances are what decides a plan, besides the bid.
type circumstances struct {
	hub   string
	terms terms
	// rival is an older request for the same Secret, or "".
	rival            string
	namespace, taken bool
	member           string
	// ending is set once the workspace is deleted.
	ending bool
	// restored is set while the hub keeps the seat's cluster paused, or any for the workspace's own seat. The cloud may
	// have keys in use that the records have lost.
	restored bool
}

func ifRestored(key store.Key, cluster *fleetv1.Cluster) []store.Key {
	if !cluster.IsPausedByHub() {
		return nil
	}
	return []store.Key{key, {Workspace: key.Workspace}}
}

func (f *Feature) derivePlan(pass *reconcile.Pass, s seat) error {
	if b, ok := f.bids.Get(pass, s); ok {
		f.plans.Put(pass, s, decide(b, f.circumstancesOf(pass, b)))
	}
	return nil
}

func (f *Feature) circumstancesOf(pass *reconcile.Pass, b bid) circumstances {
	c := circumstances{hub: f.runtime.Store().ID()}
	if b.account == "" {
		return c
	}
	workspace := b.seat.workspace()
	c.ending = f.ending.Has(pass, workspace)
	c.restored = f.restored.Has(pass, store.Key{Workspace: workspace, Name: b.seat.cluster})
	c.terms, _ = f.terms.Get(pass, store.Key{Workspace: workspace, Name: b.account})
	if rival, ok := f.olderRival(pass, b); ok {
		c.rival = rival.Local()
	}
	namespace, exists := f.namespaces.Get(pass, store.Key{Workspace: workspace, Name: b.slot.secret.Namespace})
	c.namespace = exists && namespace.DeletionTimestamp == nil
	if secret, exists := f.secrets.Get(pass, b.slot.secret); exists {
		c.taken = f.makerOf(pass, b.slot.secret, secret) == nil
	}
	if b.seat.cluster != "" {
		m, _ := f.members.Get(pass, store.Key{Workspace: workspace, Name: b.seat.cluster})
		c.member = m.ID
	}
	return c
}

// decide makes the plan for a bid.
func decide(b bid, c circumstances) plan {
	p := plan{bid: b, terms: c.terms, member: c.member, outbid: c.rival != "", taken: c.taken}
	secret := b.slot.secret.Local()
	switch mode := c.terms.mode; {
	case b.account == "":
		return p
	case p.outbid:
		p.trouble = cannotGrant("the older request %s is for the same secret, %s", c.rival, secret)
	case mode == "" && c.terms.problem != "":
		p.trouble = cannotGrant("%s", c.terms.problem)
	case mode == "":
		p.waiting = "waits for the mode of cloudaccount " + b.account
	case mode == credentialsv1.Manual:
		p.supply = fmt.Sprintf("cloudaccount %s is in mode Manual, and nobody has created the secret %s", b.account, secret)
	case c.taken && mode == credentialsv1.ShortLived:
		p.supply = fmt.Sprintf("the workspace's secret %s was supplied by hand; place it on this cluster, or create one there", secret)
	case c.taken:
		p.trouble = cannotGrant("the secret %s exists and was not made for this request; delete it, or change spec.secretRef", secret)
	default:
		if err := p.chooseIdentity(c.hub); err != nil {
			p.trouble = cannotGrant("%v", err)
		}
	}
	switch {
	case p.trouble != trouble{}:
	case !c.namespace && (b.seat.cluster == "" || p.method != ""):
		p.trouble = trouble{requestv1.MissingTargetNamespace, fmt.Sprintf("target namespace %s not found", b.slot.secret.Namespace)}
	case c.ending && p.method.makesIdentity():
		p.waiting = workspaceEnding
	case c.restored && p.method.makesIdentity():
		p.waiting = `waits for "atoll cluster resume", since the cloud may be ahead of the hub's data`
	case p.method != "" && b.seat.cluster != "" && c.member == "":
		p.waiting = "waits for the hub to reach the cluster"
	case p.method != "" && !b.finalizer:
		p.waiting = "waits for its finalizer"
	}
	return p
}

// chooseIdentity sets the method and the identity, or else what has to be supplied.
func (p *plan) chooseIdentity(hub string) error {
	spec := p.terms.spec
	asks, err := asksOf(p.spec)
	if err != nil {
		return err
	}
	if excess := beyond(spec.Limits, asks); len(excess) > 0 {
		return fmt.Errorf("the limits of cloudaccount %s do not allow %s", p.account, some(excess, ", "))
	}
	platform := platformNamed(spec.Platform)
	identity := cloud.Identity{
		Hub: hub, Infrastructure: cmp.Or(spec.InfrastructureName, "atoll"), Request: p.seat.request.Local(), Spec: p.spec.ProviderSpec.Raw,
		Namespace: p.slot.secret.Namespace, ServiceAccounts: p.spec.ServiceAccountNames, TokenPath: p.spec.CloudTokenPath,
	}
	switch p.terms.mode {
	case credentialsv1.Mint:
		p.method = byKey
	case credentialsv1.Passthrough:
		p.method = byRoot
	default:
		p.token, err = platform.ShortLived(identity)
		switch incomplete := errors.As(err, &cloud.IncompleteError{}); {
		case incomplete && spec.ManageRoles:
			p.method = byRole
		case incomplete:
			p.supply = err.Error()
			return nil
		case err != nil:
			return err
		default:
			p.method = byToken
		}
	}
	// A change of any of these makes another identity, which takes the place of the old one.
	identity.Owner = digest(hub, p.seat.workspace(), identity.Request, p.seat.cluster, p.member, p.slot.secret.Local(), p.account, spec.Platform, p.method)
	if p.method.makesIdentity() {
		identity.Name = platform.Name(identity.Infrastructure, p.seat.request.Name, suffix(identity.Owner, p.seat.cluster != ""))
	}
	p.identity, p.digest = identity, grantDigest(p.spec, p.method, p.terms.root)
	return nil
}

// grantDigest identifies all that a grant depends on. Only one that hands the root on depends on that.
func grantDigest(spec requestv1.CredentialsRequestSpec, m method, root string) string {
	if m != byRoot {
		root = ""
	}
	return digest(spec.ProviderSpec, spec.ServiceAccountNames, spec.CloudTokenPath, root)
}

// suffix ends an identity's name. Those of one request on many members differ in nothing else, so they
// get a longer one than OpenShift's five characters.
func suffix(owner string, onMember bool) string {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"
	letters := make([]byte, 5, 9)
	if onMember {
		letters = letters[:9]
	}
	for i := range letters {
		value, _ := strconv.ParseUint(owner[3*i:3*i+3], 16, 16)
		letters[i] = alphabet[value%uint64(len(alphabet))]
	}
	return string(letters)
}
