package authn

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// keyBits makes RS256 keys, the one algorithm that every cloud's identity federation accepts.
	keyBits      = 2048
	keyField     = "key"
	keyName      = "service-accounts"
	keysInMemory = 1024
)

// signingKeys is where each workspace keeps its key, shaped like a Secret. No API serves it.
var signingKeys = store.Resource{Group: "internal.atoll.dev", Name: "signingkeys"}

// keyring holds the workspaces' signing keys. A key is made on first use, and goes with its workspace.
type keyring struct {
	store  *store.Store
	parsed *lru.Cache
}

// find returns nil if the workspace has no key yet.
func (k *keyring) find(workspace string) (*rsa.PrivateKey, error) {
	object := k.store.Get(signingKeys, store.Key{Workspace: workspace, Name: keyName})
	if object == nil {
		return nil, nil
	}
	if key, ok := k.parsed.Get(object); ok {
		return key.(*rsa.PrivateKey), nil
	}
	secret, err := store.Decode[*corev1.Secret](object)
	if err != nil {
		return nil, err
	}
	key, err := x509.ParsePKCS1PrivateKey(secret.Data[keyField])
	if err != nil {
		return nil, fmt.Errorf("reading the workspace's signing key: %w", err)
	}
	k.parsed.Add(object, key)
	return key, nil
}

func (k *keyring) findOrMake(ctx context.Context, workspace string) (*rsa.PrivateKey, error) {
	if key, err := k.find(workspace); key != nil || err != nil {
		return key, err
	}
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return nil, err
	}
	value, err := json.Marshal(corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: keyName}, Data: map[string][]byte{keyField: x509.MarshalPKCS1PrivateKey(key)}})
	if err != nil {
		return nil, err
	}
	_, err = k.store.Put(ctx, signingKeys, store.Key{Workspace: workspace, Name: keyName}, value, 0)
	if errors.Is(err, store.ErrChanged) {
		return k.findOrMake(ctx, workspace)
	}
	return key, err
}
