package credentials

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/discovery"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

var errInsufficient = errors.New("cloud creds are insufficient to satisfy CredentialsRequest")

// grant gives the identity its permissions, and stores the outcome.
func (t *tending) grant() error {
	r := t.record
	granted, err := t.grantWith(t.pass, t.changes(), t.session, t.plan, r)
	switch {
	case errors.Is(err, errInsufficient):
		r.Granted, r.Denied = "", t.plan.digest
	case err == nil, t.plan.terms.spec.Mode == credentialsv1.Passthrough && errors.Is(err, cloud.ErrNoSimulation) && r.Denied != t.plan.digest:
		// Whoever sets the mode vouches for the root credentials, so only a denial withholds them.
		r.Grant, r.Granted, r.Root, r.Denied = granted, t.plan.digest, t.session.fingerprint, ""
	default:
		return err
	}
	if unsaved := t.save(); unsaved != nil {
		return unsaved
	}
	return err
}

// grantWith makes or lists the changes that a plan needs. It notes issuers in the record.
func (f *Feature) grantWith(pass *reconcile.Pass, changes *cloud.Changes, s *session, p plan, r *record) (cloud.Grant, error) {
	switch {
	case p.method == byToken:
		return cloud.Grant{Secret: p.token}, nil
	case p.method == byRoot:
		return cloud.Grant{Secret: s.passthrough}, checkRoot(pass, s, r.Identity)
	case s.clientErr != nil:
		return cloud.Grant{}, s.clientErr
	case p.method == byKey:
		return s.client.Grant(pass, changes, r.inCloud())
	}
	issuer, err := f.issuerOf(pass, p.seat, r.Issuers)
	if err != nil {
		return cloud.Grant{}, err
	}
	former := slices.DeleteFunc(slices.Clone(r.Issuers), func(other string) bool { return other == issuer })
	r.Issuers = append(slices.Clone(former), issuer)
	federator := s.client.(cloud.Federator)
	grant, err := federator.Federate(pass, changes, r.Identity, issuer)
	for _, issuer := range former {
		if err == nil {
			err = federator.Distrust(pass, changes, r.Identity, issuer)
		}
	}
	if err == nil {
		r.Issuers = []string{issuer}
	}
	return grant, err
}

// checkRoot returns an error unless the root credentials are usable and, where the cloud can tell, enough.
func checkRoot(pass *reconcile.Pass, s *session, identity cloud.Identity) error {
	simulator, simulates := s.client.(cloud.Simulator)
	if s.passthroughErr != nil || !simulates {
		return s.passthroughErr
	}
	denied, err := simulator.Lacks(pass, identity)
	if len(denied) > 0 {
		return fmt.Errorf("%w: they are denied %s", errInsufficient, some(denied, ", "))
	}
	return err
}

// issuerOf asks a seat's cluster who issues its service accounts' tokens. A member that cannot be reached
// keeps the last of the known issuers.
func (f *Feature) issuerOf(pass *reconcile.Pass, at seat, known []string) (string, error) {
	config := f.runtime.Config(at.workspace())
	if at.cluster != "" {
		m, _ := f.members.Get(pass, store.Key{Workspace: at.workspace(), Name: at.cluster})
		if !m.Reachable && len(known) > 0 {
			return known[len(known)-1], nil
		}
		if !m.Reachable {
			return "", errors.New("its token issuer is unknown, since the hub cannot reach it")
		}
		// A member shows this to its service accounts, which a team's identity is not, and it is made for publishing.
		config = m.Connection.Owners().Config()
	}
	config.Timeout = callTimeout
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	var document struct {
		Issuer string `json:"issuer"`
	}
	body, err := client.RESTClient().Get().AbsPath("/.well-known/openid-configuration").DoRaw(pass)
	if err == nil {
		err = json.Unmarshal(body, &document)
	}
	if err != nil {
		return "", cloud.Refusal("reading the cluster's token issuer", "", err.Error())
	}
	if !strings.HasPrefix(document.Issuer, "https://") {
		return "", fmt.Errorf("the cluster's token issuer is %.200q, and AWS needs an https URL", document.Issuer)
	}
	// AWS compares it with the tokens' own letter for letter, so a last slash, as on AKS, has to stay.
	return document.Issuer, nil
}
