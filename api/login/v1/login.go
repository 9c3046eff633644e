// Package v1 describes how a hub's users sign in.
package v1

// Path is where a hub answers with its Settings, without credentials and under any workspace or none.
const Path = "/atoll/login"

// Settings are what a client needs to get an ID token that the hub accepts. None of it is secret.
type Settings struct {
	// Issuer is the URL of the OIDC provider.
	Issuer string `json:"issuer"`
	// ClientID is a public client at the provider, which must allow redirects to the loopback address.
	ClientID string `json:"clientID"`
	// CertificateAuthority, as PEM, signs the provider's certificate. If empty, the system's do.
	CertificateAuthority string `json:"certificateAuthority,omitempty"`
}
