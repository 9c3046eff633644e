// Package cloud is what the credentials feature asks of a platform, and what platforms share.
//
// A platform works from values alone: it reads no file, no environment and no metadata service, and it
// dials only through the client that it is given. Every operation starts from what the cloud has, so it
// can be cut off at any call and run again. It changes only what bears the identity's Owner.
package cloud

import (
	"context"
	"encoding/json"
	"net/http"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
)

// Data is the content of a Secret.
type Data = map[string][]byte

// Platform is one cloud. A function is nil if the platform does not have that mode.
type Platform struct {
	// Asks checks a providerSpec, and returns what it asks for.
	Asks func(spec json.RawMessage) (Asks, error)
	// Passthrough checks the root Secret, and returns the Secret that hands it on.
	Passthrough func(Account) (Secret, error)
	// ShortLived returns the Secret for an identity that the request names. If it names none, the error
	// is an IncompleteError.
	ShortLived func(Identity) (Secret, error)
	// Name returns what to call an identity in the cloud. It ends with the whole suffix.
	Name func(infrastructure, request, suffix string) string
	// Connect returns a client that acts with the root credentials. It makes no call.
	Connect func(Account) (Client, error)
}

// Asks are the permissions that a request wants.
type Asks struct {
	Actions, Roles []string
	// Unknown are the fields of the providerSpec that mean nothing here.
	Unknown []error
}

// Account is a CloudAccount with the content of its root Secret.
type Account struct {
	credentialsv1.CloudAccountSpec
	Root Data
	HTTP *http.Client
}

// Identity is what one request has on one cluster.
type Identity struct {
	// Name is the name in the cloud, and Owner the tag that tells it from anyone else's of that name.
	Name  string `json:"name,omitempty"`
	Owner string `json:"owner"`
	// Hub tags what identities share.
	Hub            string `json:"hub"`
	Infrastructure string `json:"infrastructure"`
	// Request is the request's namespace and name.
	Request string          `json:"request"`
	Spec    json.RawMessage `json:"spec"`
	// ServiceAccounts are in Namespace, and have their tokens at TokenPath, if that is given.
	Namespace       string   `json:"namespace"`
	ServiceAccounts []string `json:"serviceAccounts,omitempty"`
	TokenPath       string   `json:"tokenPath,omitempty"`
	// Former is the Status of the last Grant, if there was one.
	Former map[string]string `json:"-"`
}

// Secret is what a request's Secret should hold.
type Secret struct {
	Data        Data              `json:"data,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Grant is the outcome of giving an identity its permissions.
type Grant struct {
	// Secret lacks the data that comes with a Key.
	Secret
	// Status holds the fields of the request's providerStatus.
	Status map[string]string `json:"status,omitempty"`
}

// Key is a long-lived credential of an identity.
type Key struct {
	ID   string `json:"id"`
	Data Data   `json:"data"`
}

// ListedKey is what the cloud tells of a Key later. One that is Disabled no longer authenticates.
type ListedKey struct {
	ID       string
	Disabled bool
}

// Client makes identities in one account. It is safe for concurrent use.
type Client interface {
	// CanMint reports whether the root credentials may make identities and keys. Those that may not are
	// handed out, so it asks for no more than OpenShift does.
	CanMint(context.Context) (bool, error)
	// Grant makes the identity if it is missing, and gives it just the permissions that it asks for.
	Grant(context.Context, *Changes, Identity) (Grant, error)
	// Revoke removes all that Grant and CreateKey made.
	Revoke(context.Context, *Changes, Identity) error
	// Keys lists the identity's keys. It fails unless the identity is ours, so it comes before CreateKey
	// and DeleteKey.
	Keys(context.Context, Identity) ([]ListedKey, error)
	CreateKey(context.Context, Identity) (Key, error)
	DeleteKey(ctx context.Context, identity Identity, id string) error
	// Authenticate returns nil if the cloud knows a key.
	Authenticate(context.Context, Identity, Key) error
}

// Simulator is a Client that can tell what the root credentials may do.
type Simulator interface {
	// Lacks returns the actions that an identity asks for and the root credentials are denied.
	Lacks(context.Context, Identity) ([]string, error)
}

// Federator is a Client that lets a cluster's service accounts exchange their tokens for credentials.
type Federator interface {
	// Federate makes the cloud trust an issuer, and a role for the identity's service accounts there.
	Federate(ctx context.Context, changes *Changes, identity Identity, issuer string) (Grant, error)
	// RemoveRole removes that role.
	RemoveRole(context.Context, *Changes, Identity) error
	// Distrust ends the trust in an issuer, if the hub began it and no role but the identity's needs it.
	Distrust(ctx context.Context, changes *Changes, identity Identity, issuer string) error
}
