// Package report holds the live views of credentials that the hub serves and the command line draws.
// None holds a credential. The package is light, so that commands can import it.
package report

import (
	"time"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
)

// Where a workspace serves the views.
const (
	// ListPath answers a GET with a List, of the namespace in NamespaceParameter or else of all.
	ListPath = "/atoll/credentials"
	// PlanPath answers the POST of a CredentialsRequest, which need not exist, with a Plan.
	PlanPath = "/atoll/credentials/plan"

	NamespaceParameter = "namespace"
)

// State is how far an identity has come.
type State string

const (
	// Provisioned has its Secret.
	Provisioned State = "Provisioned"
	// Supplied has a Secret that someone else made.
	Supplied State = "Supplied"
	// Pending needs only time.
	Pending State = "Pending"
	// Failed has no Secret, or one that is not current.
	Failed State = "Failed"
	// Ignored has no account.
	Ignored State = "Ignored"
	// Kept is no longer asked for, and still valid.
	Kept State = "Kept"
	// Revoking is being removed from the cloud.
	Revoking State = "Revoking"
)

// List has an entry for each request on each cluster, and for each identity that outlasts one.
type List struct {
	Identities []Identity `json:"identities"`
}

// Identity is what one request has in the workspace or on one member.
type Identity struct {
	Namespace string `json:"namespace"`
	Request   string `json:"request"`
	// Cluster is empty for the workspace itself.
	Cluster string             `json:"cluster,omitempty"`
	Secret  string             `json:"secret"`
	Account string             `json:"account,omitempty"`
	Mode    credentialsv1.Mode `json:"mode,omitempty"`
	// Name is that of the user, service account or role that the hub makes.
	Name  string `json:"name,omitempty"`
	State State  `json:"state"`
	// Message says what is wrong, and Upkeep what is wrong although the Secret is current.
	Message string `json:"message,omitempty"`
	Upkeep  string `json:"upkeep,omitempty"`
	// KeyCreated is set if it has a minted key, and Rotating until a due rotation has deleted the old one.
	KeyCreated time.Time `json:"keyCreated,omitzero"`
	Rotating   bool      `json:"rotating,omitempty"`
}

// Plan has a step for each cluster on which a request would be served.
type Plan struct {
	Steps []Step `json:"steps"`
}

// Step is what would change in the cloud for one identity.
type Step struct {
	Cluster string   `json:"cluster,omitempty"`
	Account string   `json:"account,omitempty"`
	Changes []string `json:"changes,omitempty"`
	// Note says why there are no changes, or what they wait for.
	Note string `json:"note,omitempty"`
	// Problem says why the request would fail, or the cloud could not be read.
	Problem string `json:"problem,omitempty"`
}
