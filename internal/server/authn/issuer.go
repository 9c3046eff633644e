package authn

import (
	"net/http"

	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/kubernetes/pkg/serviceaccount"

	"github.com/atoll-dev/atoll/internal/store"
)

// The paths, in a workspace, at which others learn how to verify its tokens.
const (
	IssuerConfigurationPath = serviceaccount.OpenIDConfigPath
	IssuerKeysPath          = serviceaccount.JWKSPath
)

// IsIssuerPath reports whether ServeIssuer answers for a path.
func IsIssuerPath(path string) bool { return path == IssuerConfigurationPath || path == IssuerKeysPath }

// ServeIssuer serves the OIDC discovery document or the public key of the request's workspace.
func (a *Accounts) ServeIssuer(w http.ResponseWriter, r *http.Request) {
	metadata, err := a.issuerMetadata(r)
	if err != nil {
		responsewriters.InternalError(w, r, err)
		return
	}
	content, _ := metadata.GetConfigJSON()
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path == IssuerKeysPath {
		content, _ = metadata.GetKeysetJSON()
		w.Header().Set("Content-Type", "application/jwk-set+json")
	}
	// If the client has left, there is nobody to tell.
	_, _ = w.Write(content)
}

func (a *Accounts) issuerMetadata(r *http.Request) (serviceaccount.OpenIDMetadataProvider, error) {
	workspace := store.WorkspaceFrom(r.Context())
	key, err := a.keys.findOrMake(r.Context(), workspace)
	if err != nil {
		return nil, err
	}
	public, err := serviceaccount.StaticPublicKeysGetter([]any{&key.PublicKey})
	if err != nil {
		return nil, err
	}
	issuer := a.hubURL + issuerPath(workspace)
	return serviceaccount.NewOpenIDMetadataProvider(issuer, issuer+IssuerKeysPath, "", public)
}
