package token_test

import (
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/atoll-dev/atoll/internal/member/token"
)

func sign(t *testing.T, subject string, lifetime time.Duration) string {
	t.Helper()
	issued := time.Unix(1_800_000_000, 0)
	claims := jwt.RegisteredClaims{Subject: subject, IssuedAt: jwt.NewNumericDate(issued)}
	if lifetime > 0 {
		claims.ExpiresAt = jwt.NewNumericDate(issued.Add(lifetime))
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("key"))
	if err != nil {
		t.Fatal(err)
	}
	return signed
}

const account = "system:serviceaccount:kube-system:atoll"

func TestATokenIsRenewedWithMoreThanAWeekLeft(t *testing.T) {
	parsed, ok := token.Parse(sign(t, account, token.Lifetime))
	if !ok || parsed.Account.String() != "kube-system/atoll" || parsed.Shortened() {
		t.Fatalf("got %+v, %t; want a full token of kube-system/atoll", parsed, ok)
	}
	if left := parsed.Expires.Sub(parsed.RenewAt()); left < 14*24*time.Hour || !parsed.RenewAt().After(parsed.Issued) {
		t.Errorf("it is renewed at %s, with %s left", parsed.RenewAt(), left)
	}
}

func TestAShortenedTokenIsRecognised(t *testing.T) {
	if parsed, ok := token.Parse(sign(t, account, 24*time.Hour)); !ok || !parsed.Shortened() {
		t.Errorf("got %+v, %t; want a shortened token", parsed, ok)
	}
}

func TestOtherTokensAreNotRenewable(t *testing.T) {
	for name, value := range map[string]string{"static": "s3cret", "endless": sign(t, account, 0), "a person's": sign(t, "admin", time.Hour)} {
		if _, ok := token.Parse(value); ok {
			t.Errorf("a %s token was taken for a renewable one", name)
		}
	}
}
