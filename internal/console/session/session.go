// Package session remembers who is signed in to the console.
//
// A session holds its user's own credentials, which the hub checks anew at each request. It is stored encrypted,
// under a key that follows from a secret which only the browser has. So what is stored signs nobody in.
package session

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// ErrUnknown is about a secret that never named a session, or no longer does.
var ErrUnknown = errors.New("not signed in")

const storageTimeout = 10 * time.Second

// Session is one sign-in.
type Session struct {
	User string `json:"user"`
	// Owner is whose bound it counts against.
	Owner string `json:"owner"`
	// Home is a workspace that has accepted the credentials. A service account's are good in no other.
	Home string `json:"home"`
	// Header has the bearer token, and what impersonation was asked for.
	Header http.Header `json:"header,omitempty"`
	// Certificates are a chain, as DER, whose key a client has proved to hold.
	Certificates [][]byte `json:"certificates,omitempty"`
	// Refresh renews an OIDC token at its Expiry.
	Refresh string    `json:"refresh,omitempty"`
	Expiry  time.Time `json:"expiry,omitzero"`
}

// Storage keeps values for a time, for all replicas. It bounds each group. A missing value is nil.
type Storage interface {
	Add(ctx context.Context, group, key string, value []byte, lifetime time.Duration) error
	Replace(ctx context.Context, group, key string, value []byte) error
	Get(ctx context.Context, group, key string) ([]byte, error)
	Take(ctx context.Context, group, key string) ([]byte, error)
}

// Book holds the sessions of one purpose. A secret from one book means nothing in another.
type Book struct {
	Storage  Storage
	Purpose  string
	Lifetime time.Duration
}

// A secret is its owner's group in the storage, and a random text.
var secretForm = regexp.MustCompile(`^([0-9a-f]{16})[A-Z2-7]{26,64}$`)

// Add stores a session, and returns its secret.
func (b Book) Add(ctx context.Context, s Session) (secret string, err error) {
	owner := sha256.Sum256([]byte(b.Purpose + "\x00" + s.Owner))
	secret = hex.EncodeToString(owner[:8]) + rand.Text()
	return secret, b.use(ctx, secret, func(ctx context.Context, e entry) error {
		return b.Storage.Add(ctx, e.group, e.key, e.seal(s), b.Lifetime)
	})
}

// Replace changes a session unless it has ended.
func (b Book) Replace(ctx context.Context, secret string, s Session) error {
	return b.use(ctx, secret, func(ctx context.Context, e entry) error { return b.Storage.Replace(ctx, e.group, e.key, e.seal(s)) })
}

// Get returns a session.
func (b Book) Get(ctx context.Context, secret string) (Session, error) {
	return b.read(ctx, secret, b.Storage.Get)
}

// Take ends a session and returns it, to one caller only.
func (b Book) Take(ctx context.Context, secret string) (Session, error) {
	return b.read(ctx, secret, b.Storage.Take)
}

func (b Book) read(ctx context.Context, secret string, fetch func(ctx context.Context, group, key string) ([]byte, error)) (s Session, err error) {
	var plain []byte
	err = b.use(ctx, secret, func(ctx context.Context, e entry) error {
		sealed, err := fetch(ctx, e.group, e.key)
		// What is missing does not open either.
		plain, _ = e.cipher.Open(nil, nil, sealed, nil)
		return err
	})
	if err == nil && json.Unmarshal(plain, &s) != nil {
		err = ErrUnknown
	}
	return s, err
}

// entry is where a secret's session is stored, and how it is encrypted.
type entry struct {
	group, key string
	cipher     cipher.AEAD
}

func (e entry) seal(s Session) []byte {
	plain, _ := json.Marshal(s) // It holds only strings, bytes and a time.
	return e.cipher.Seal(nil, nil, plain, nil)
}

func (b Book) use(ctx context.Context, secret string, do func(context.Context, entry) error) error {
	parts := secretForm.FindStringSubmatch(secret)
	if parts == nil {
		return ErrUnknown
	}
	name, key := sha256.Sum256([]byte("name\x00"+b.Purpose+"\x00"+secret)), sha256.Sum256([]byte("key\x00"+b.Purpose+"\x00"+secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	if err := do(ctx, entry{group: parts[1], key: hex.EncodeToString(name[:]), cipher: aead}); err != nil {
		return fmt.Errorf("the hub cannot reach its record of sign-ins: %w", err)
	}
	return nil
}
