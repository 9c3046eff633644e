package authn

import (
	"context"
	"strings"
	"time"

	"gopkg.in/go-jose/go-jose.v2/jwt"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/serviceaccount"
	"k8s.io/utils/lru"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// forever is the lifetime of a token that only the deletion of its Secret ends.
const forever = 100 * 365 * 24 * time.Hour

// Accounts issues and checks the tokens of service accounts, in the workspace that the context names.
// Each workspace is an issuer with a key of its own, so its tokens mean nothing in another.
type Accounts struct {
	hubURL  string
	keys    *keyring
	objects boundObjects
}

// NewAccounts returns the token service of a hub that clients know by hubURL.
func NewAccounts(runtime *reconcile.Runtime, hubURL string) *Accounts {
	return &Accounts{hubURL: hubURL, keys: &keyring{store: runtime.Store(), parsed: lru.New(keysInMemory)}, objects: boundObjects{runtime.Store()}}
}

func issuerPath(workspace string) string { return "/clusters/" + workspace }

// GenerateToken signs a token.
func (a *Accounts) GenerateToken(ctx context.Context, claims *jwt.Claims, private any) (string, error) {
	workspace := store.WorkspaceFrom(ctx)
	key, err := a.keys.findOrMake(ctx, workspace)
	if err != nil {
		return "", err
	}
	signer, err := serviceaccount.JWTTokenGenerator(a.hubURL+issuerPath(workspace), key)
	if err != nil {
		return "", err
	}
	return signer.GenerateToken(ctx, claims, private)
}

// SecretToken returns a token that lasts as long as a Secret does.
func (a *Accounts) SecretToken(ctx context.Context, account *corev1.ServiceAccount, secret *corev1.Secret) (string, error) {
	claims, private, err := serviceaccount.Claims(core.ServiceAccount{ObjectMeta: account.ObjectMeta}, nil, &core.Secret{ObjectMeta: secret.ObjectMeta},
		nil, nil, nil, int64(forever.Seconds()), 0, Audiences()[:1], nil)
	if err != nil {
		return "", err
	}
	return a.GenerateToken(ctx, claims, private)
}

// AuthenticateToken accepts a token of the context's workspace whose account and bound object still exist.
func (a *Accounts) AuthenticateToken(ctx context.Context, token string) (*authenticator.Response, bool, error) {
	workspace, issuer := store.WorkspaceFrom(ctx), issuerOf(token)
	// The key proves the issuer, so a token outlives a change of the hub's address.
	if workspace == "" || !strings.HasSuffix(issuer, issuerPath(workspace)) {
		return nil, false, nil
	}
	key, err := a.keys.find(workspace)
	if key == nil {
		return nil, false, err
	}
	public, err := serviceaccount.StaticPublicKeysGetter([]any{&key.PublicKey})
	if err != nil {
		return nil, false, err
	}
	return serviceaccount.JWTTokenAuthenticator([]string{issuer}, public, Audiences(), serviceaccount.NewValidator(a.objects)).AuthenticateToken(ctx, token)
}

// issuerOf returns the issuer that a token claims, or "" if it is no JWT.
func issuerOf(token string) string {
	var claims jwt.Claims
	if parsed, err := jwt.ParseSigned(token); err != nil || parsed.UnsafeClaimsWithoutVerification(&claims) != nil {
		return ""
	}
	return claims.Issuer
}
