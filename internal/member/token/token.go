// Package token takes service account tokens from a member, and says when to take the next. Joining
// and the hub share it, so that they agree on how long a token must last.
package token

import (
	"context"
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// Lifetime is how long a token is asked to last.
	Lifetime = 30 * 24 * time.Hour
	// Reserve is what a token has left when it is renewed, and so the outage that the hub survives.
	Reserve = 20 * 24 * time.Hour
)

// Token is a service account's token that expires. Its claims are read, not verified.
type Token struct {
	Value           string
	Account         types.NamespacedName
	Issued, Expires time.Time
}

// Parse reads a token. It reports false for one that never expires or is no service account's.
func Parse(value string) (Token, bool) {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(value, &claims); err != nil || claims.ExpiresAt == nil || claims.IssuedAt == nil {
		return Token{}, false
	}
	namespace, name, err := serviceaccount.SplitUsername(claims.Subject)
	if err != nil {
		return Token{}, false
	}
	account := types.NamespacedName{Namespace: namespace, Name: name}
	return Token{Value: value, Account: account, Issued: claims.IssuedAt.Time, Expires: claims.ExpiresAt.Time}, true
}

// Request asks a member for a token of the full Lifetime. The member may grant less.
func Request(ctx context.Context, member corev1client.ServiceAccountsGetter, account types.NamespacedName) (Token, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(Lifetime.Seconds()))}}
	reply, err := member.ServiceAccounts(account.Namespace).CreateToken(ctx, account.Name, request, metav1.CreateOptions{})
	if err != nil {
		return Token{}, err
	}
	token, ok := Parse(reply.Status.Token)
	if !ok {
		return Token{}, errors.New("the answer holds no service account token with an expiry")
	}
	return token, nil
}

// Granted returns how long the member let the token last.
func (t Token) Granted() time.Duration {
	return t.Expires.Sub(t.Issued)
}

// Shortened reports whether the member granted less than Lifetime, beyond a clock's rounding.
func (t Token) Shortened() bool {
	return t.Granted() < Lifetime-time.Minute
}

// RenewAt returns when the token has only the Reserve left.
func (t Token) RenewAt() time.Time {
	return t.Expires.Add(-Reserve)
}
