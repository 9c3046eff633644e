package credentials

import (
	"cmp"
	"errors"
	"fmt"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// standing is what has been observed of a seat.
type standing struct {
	state      report.State
	generation int64
	account    string
	// trouble is why it has Failed. Its message alone also says why it is Pending or Ignored.
	trouble trouble
	// upkeep is what failed although the Secret is current.
	upkeep string
	// made is set if the hub makes the Secret, so that the request needs its finalizer.
	made bool
	// withdrawn is set while a member has a Secret of ours that nothing backs any more.
	withdrawn bool
	// names are the fields of the request's providerStatus.
	names map[string]string
}

func failed(t trouble) standing { return standing{state: report.Failed, trouble: t} }

func pending(why string) standing {
	return standing{state: report.Pending, trouble: trouble{message: why}}
}

func (f *Feature) deriveStanding(pass *reconcile.Pass, at seat) error {
	p, planned := f.plans.Get(pass, at)
	if !planned {
		return nil
	}
	var s standing
	switch {
	case p.account == "":
		s = standing{state: report.Ignored, trouble: trouble{requestv1.Ignored, p.unserved}}
	case p.deleting, p.waiting == workspaceEnding:
		s = standing{state: report.Revoking}
	case p.trouble != trouble{}:
		s = failed(p.trouble)
	case p.waiting != "":
		s = pending(p.waiting)
	case p.supply != "":
		s = f.standingOfSupplied(pass, p)
	default:
		s = f.standingOfMade(pass, p)
	}
	s.generation, s.account, s.made = p.generation, p.account, p.method != ""
	f.standings.Put(pass, at, s)
	return nil
}

// standingOfSupplied is for a seat whose Secret someone else has to make.
func (f *Feature) standingOfSupplied(pass *reconcile.Pass, p plan) standing {
	var exists bool
	// maker is the name of the record that the Secret was made from, if any.
	var maker string
	if p.seat.cluster == "" {
		secret, ok := f.secrets.Get(pass, p.slot.secret)
		if exists = ok; exists && !p.taken {
			maker = secret.Annotations[credentialsv1.IdentityAnnotation]
		}
	} else {
		c := p.slot.copy()
		query := member.Query{Cluster: c.Cluster, Kind: secretKind, Namespace: c.Object.Namespace, MetadataOnly: true}
		f.delivery.Objects().Need(pass, query, p.seat)
		secret, err := f.delivery.Objects().Get(pass, member.ObjectKey{Query: query, Namespace: c.Object.Namespace, Name: c.Object.Name})
		if err != nil {
			return f.unseen(pass, p, err)
		}
		if exists = secret != nil; exists && f.delivery.Owner(p.seat.workspace()).Made(c.Object.GroupKind, secret) && !p.taken {
			maker = secret.Annotations[credentialsv1.IdentityAnnotation]
		}
	}
	if !exists {
		return failed(cannotGrant("%s", p.supply))
	}
	if maker == "" {
		return standing{state: report.Supplied}
	}
	// The hub made it in another mode. It is current until the request changes.
	r := f.published(pass, p.slot)
	if r != nil && p.terms.mode == credentialsv1.Manual && r.Granted == grantDigest(p.spec, r.Method, r.Root) {
		return standing{state: report.Provisioned}
	}
	s := failed(cannotGrant("%s", p.supply))
	if p.terms.mode == credentialsv1.Manual {
		s = failed(cannotGrant("cloudaccount %s is in mode Manual, and the secret %s is from before the request changed; delete it and create another", p.account, p.slot.secret.Local()))
	}
	s.withdrawn = r == nil
	return s
}

// unseen is for a seat whose Secret the hub cannot look at.
func (f *Feature) unseen(pass *reconcile.Pass, p plan, why error) standing {
	switch m, _ := f.members.Get(pass, p.slot.copy().Cluster); {
	case m.Problem != "":
		return failed(cannotGrant("the secret %s cannot be seen there, since the cluster is unreachable", p.slot.secret.Local()))
	case errors.Is(why, member.ErrUnsynced):
		return pending("waits for the cluster's secrets to be read")
	default:
		return failed(cannotGrant("the secret %s cannot be seen there: %v", p.slot.secret.Local(), why))
	}
}

// standingOfMade is for a seat whose Secret the hub makes.
func (f *Feature) standingOfMade(pass *reconcile.Pass, p plan) standing {
	tried, _ := f.attempts.Get(pass, p.key())
	if tried.goal != p.digest {
		tried = attempt{}
	}
	r, stored := f.records.Get(pass, p.key().stored())
	var s standing
	switch {
	case stored && !r.Revoked && r.Granted == p.digest && r.data() != nil && !r.Lost:
		if s = f.standingOfSecret(pass, p, r); s.state == report.Provisioned {
			s.upkeep = cmp.Or(tried.trouble.message, s.upkeep)
		}
	case tried.trouble != trouble{}:
		s = failed(tried.trouble)
	default:
		s = pending("waits for the cloud")
	}
	if stored {
		s.names = r.Grant.Status
	}
	return s
}

// standingOfSecret is for a seat whose credentials are current. So is a Secret with the old key, which
// stays valid until the new one has taken its place.
func (f *Feature) standingOfSecret(pass *reconcile.Pass, p plan, r *record) standing {
	provisioned := standing{state: report.Provisioned}
	name := p.slot.secret.Local()
	if p.seat.cluster == "" {
		secret, exists := f.secrets.Get(pass, p.slot.secret)
		unwritten, refused := f.unwritten.Get(pass, p.slot)
		switch {
		case exists && carries(secret, r):
			return provisioned
		case exists && r.Old != nil && holds(secret, r.Old.Data):
			provisioned.upkeep = unwritten
			return provisioned
		case refused:
			return failed(cannotGrant("%s", unwritten))
		default:
			return pending("waits for its secret to be written")
		}
	}
	seen := f.delivery.Observation(pass, p.slot.copy())
	m, _ := f.members.Get(pass, p.slot.copy().Cluster)
	rotating := r.Old != nil && r.Seen == digest(r.Name, r.Old.Data)
	switch {
	case seen.State == delivery.Delivered && (seen.Version == r.version() || rotating):
		return provisioned
	case seen.State == "", seen.State == delivery.Unknown:
		if r.Seen != r.version() && !rotating {
			return f.unseen(pass, p, member.ErrUnsynced)
		}
		if m.Problem != "" {
			provisioned.upkeep = fmt.Sprintf("the secret %s was delivered, and cannot be seen now, since the cluster is unreachable", name)
		}
		return provisioned
	case rotating && seen.State == delivery.Pending:
		return provisioned
	case rotating && (seen.State == delivery.Suspended || seen.State == delivery.Held):
		provisioned.upkeep = fmt.Sprintf("the old key stays, since the secret %s %s", name, seen.Message)
		return provisioned
	case seen.State == delivery.Pending, seen.State == delivery.Delivered, seen.Version != r.version():
		return pending("waits for its secret to be delivered")
	default:
		return failed(cannotGrant("the secret %s %s", name, seen.Message))
	}
}
