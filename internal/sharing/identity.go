package sharing

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

func secretOf(export *apis.APIExport) *corev1.SecretReference {
	if export.Spec.Identity == nil {
		return nil
	}
	return export.Spec.Identity.SecretRef
}

// provideIdentity gives a Secret to an export that names none. The Secret outlives the export, so that one which
// is deleted by mistake and applied again finds its consumers.
func (s *Sharing) provideIdentity(pass *reconcile.Pass, key store.Key) error {
	export, exists := s.exports.Get(pass, key)
	if !exists || secretOf(export) != nil {
		return nil
	}
	if err := s.makeSecret(pass, store.Key{Workspace: key.Workspace, Namespace: apis.IdentityNamespace, Name: key.Name}); err != nil {
		s.unprovided.Put(pass, key, err.Error())
		return reconcile.Quiet(err)
	}
	export = export.DeepCopy()
	export.Spec.Identity = &apis.Identity{SecretRef: &corev1.SecretReference{Namespace: apis.IdentityNamespace, Name: key.Name}}
	_, err := s.exports.Update(pass, key.Workspace, export)
	return err
}

func (s *Sharing) makeSecret(pass *reconcile.Pass, key store.Key) error {
	if _, exists := s.secrets.Get(pass, key); exists {
		return nil
	}
	if _, exists := s.namespaces.Get(pass, store.Key{Workspace: key.Workspace, Name: key.Namespace}); !exists {
		_, err := s.namespaces.Create(pass, key.Workspace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: key.Namespace}})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	_, err := s.secrets.Create(pass, key.Workspace, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Data:       map[string][]byte{apis.IdentityKey: []byte(rand.Text() + rand.Text())},
	})
	return err
}

// identify sets an export's identity hash if it has none, and otherwise checks it.
func (s *Sharing) identify(pass *reconcile.Pass, workspace string, export *apis.APIExport) problem {
	ref := secretOf(export)
	if ref == nil {
		if failure, failed := s.unprovided.Get(pass, store.Key{Workspace: workspace, Name: export.Name}); failed {
			return problem{"IdentityGenerationFailed", failure}
		}
		return problem{"IdentityPending", "its identity Secret is being made"}
	}
	const failed = "IdentityVerificationFailed"
	key := store.Key{Workspace: workspace, Namespace: ref.Namespace, Name: ref.Name}
	secret, exists := s.secrets.Get(pass, key)
	if !exists {
		return problem{failed, fmt.Sprintf("secret %s/%s does not exist", ref.Namespace, ref.Name)}
	}
	if len(secret.Data[apis.IdentityKey]) == 0 {
		return problem{failed, fmt.Sprintf("secret %s has no entry %q", key.Local(), apis.IdentityKey)}
	}
	sum := sha256.Sum256(secret.Data[apis.IdentityKey])
	hash := hex.EncodeToString(sum[:])
	if export.Status.IdentityHash != "" && export.Status.IdentityHash != hash {
		return problem{failed, fmt.Sprintf("the key in secret %s is not the one that the export was made with; put that one back", key.Local())}
	}
	export.Status.IdentityHash = hash
	return problem{}
}

// RetainIdentities keeps the Secrets that hold exports' identities from being delivered to members.
func (s *Sharing) RetainIdentities(custodies *reconcile.Table[delivery.Subject, delivery.Custody]) {
	bySecret := reconcile.NewStoredIndex(s.exports, func(key store.Key, export *apis.APIExport) []store.Key {
		secret := cmp.Or(secretOf(export), &corev1.SecretReference{Namespace: apis.IdentityNamespace, Name: key.Name})
		return []store.Key{{Workspace: key.Workspace, Namespace: secret.Namespace, Name: secret.Name}}
	})
	reconcile.Derive(s.runtime, "identity custody", reconcile.WorkspaceOf, func(pass *reconcile.Pass, key store.Key) error {
		if bySecret.Has(pass, key) {
			secret := delivery.ObjectID{GroupKind: schema.GroupKind{Kind: "Secret"}, Namespace: key.Namespace, Name: key.Name}
			custodies.Put(pass, delivery.Subject{Workspace: key.Workspace, Object: secret}, delivery.Custody{Retained: "it holds the identity of an APIExport", Routine: true})
		}
		return nil
	}, bySecret)
}
