// Package encryption decides how each resource is kept in etcd.
//
// Secrets, and the hub's own resources that hold their like, are encrypted with the hub's key. Kubernetes'
// EncryptionConfiguration replaces that for the resources which it names. Plain values and those under the hub's key
// can always be read, so that a hub can move from either to a configuration.
package encryption

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/server/options/encryptionconfig"
	"k8s.io/apiserver/pkg/storage/value"
	"k8s.io/apiserver/pkg/storage/value/encrypt/secretbox"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// encryptedPrefix starts every encrypted value. ownPrefix is that of a secretbox key named atoll.
	encryptedPrefix = "k8s:enc:"
	ownPrefix       = encryptedPrefix + "secretbox:v1:atoll:"
)

var (
	secrets    = store.Resource{Name: "secrets"}
	everything = schema.GroupResource{Group: "*", Resource: "*"}
)

// likeSecrets are kept as Secrets are.
var likeSecrets = []store.Resource{
	secrets,
	{Group: "internal.atoll.dev", Name: "signingkeys"},
	{Group: "fleet.atoll.dev", Name: "secretsnapshots"},
	{Group: "credentials.atoll.dev", Name: "identities"},
	{Group: kinds.Types.Group, Name: "federatedsecrets", Identity: catalog.DefinedIdentity},
	{Group: kinds.LegacyCore.Group, Name: "federatedsecrets", Identity: catalog.DefinedIdentity},
	{Group: kinds.LegacyCore.Group, Name: "federatedsecretoverrides", Identity: catalog.DefinedIdentity},
}

// Load returns the transformer of each resource. configFile may be empty. Its providers run until the context ends.
func Load(ctx context.Context, key [32]byte, configFile string) (func(store.Resource) value.Transformer, error) {
	own := value.NewPrefixTransformers(nil, value.PrefixTransformer{Prefix: []byte(ownPrefix), Transformer: secretbox.NewSecretboxTransformer(key)})
	configured := encryptionconfig.StaticTransformers{}
	if configFile != "" {
		config, err := encryptionconfig.LoadEncryptionConfig(ctx, configFile, false, "atoll")
		if err != nil {
			return nil, fmt.Errorf("--encryption-provider-config: %w", err)
		}
		configured = config.Transformers
	}
	plain, byOwn := &transformer{own: own}, &transformer{own: own, writer: own}
	return func(resource store.Resource) value.Transformer {
		if slices.Contains(likeSecrets, resource) {
			resource = secrets
		}
		switch name := resource.GroupResource(); {
		case configured[name] != nil, configured[schema.GroupResource{Group: name.Group, Resource: "*"}] != nil, configured[everything] != nil:
			theirs := configured.TransformerForResource(name)
			return &transformer{own: own, writer: theirs, configured: theirs}
		case resource == secrets:
			return byOwn
		}
		return plain
	}, nil
}

type transformer struct {
	// writer is own, configured or nil, and configured may be nil.
	own, configured, writer value.Transformer
}

func (t *transformer) TransformToStorage(ctx context.Context, plain []byte, path value.Context) ([]byte, error) {
	if t.writer == nil {
		return plain, nil
	}
	return t.writer.TransformToStorage(ctx, plain, path)
}

func (t *transformer) TransformFromStorage(ctx context.Context, stored []byte, path value.Context) (plain []byte, stale bool, err error) {
	if t.configured != nil {
		if plain, stale, err = t.configured.TransformFromStorage(ctx, stored, path); err == nil {
			return plain, stale, nil
		}
	}
	switch {
	case !bytes.HasPrefix(stored, []byte(encryptedPrefix)):
		return stored, t.writer != nil, nil
	case bytes.HasPrefix(stored, []byte(ownPrefix)):
		plain, _, err = t.own.TransformFromStorage(ctx, stored, path)
		return plain, t.writer != t.own, err
	}
	// The prefix is k8s:enc:PROVIDER:VERSION:KEY:.
	prefix := bytes.SplitN(stored, []byte(":"), 6)
	return nil, false, errors.Join(fmt.Errorf("it needs the key %q in --encryption-provider-config", bytes.Join(prefix[2:max(2, len(prefix)-1)], []byte(":"))), err)
}
