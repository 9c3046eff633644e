package credentials

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// identityKey names an identity, and the account whose turn it waits for.
type identityKey struct {
	workspace, account, owner string
}

func (k identityKey) lane() string { return k.workspace + "/" + k.account }

func (k identityKey) stored() store.Key { return store.Key{Workspace: k.workspace, Name: k.owner} }

// record is all that cannot be worked out again about an identity, whose Owner is its name. It holds keys,
// and no API serves it.
type record struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Request objectName `json:"request"`
	Secret  objectName `json:"secret"`
	Cluster string     `json:"cluster,omitempty"`
	Member  string     `json:"member,omitempty"`
	Method  method     `json:"method"`
	Account string     `json:"account"`
	// Access is the part of the account's spec that revoking needs, in case the account goes first.
	Access   credentialsv1.CloudAccountSpec `json:"access"`
	Identity cloud.Identity                 `json:"identity"`
	// Issuers are those that the cloud may have been made to trust, the present one last.
	Issuers []string `json:"issuers,omitempty"`
	// Sources are the Placements that last selected it, and Orphan is set if one leaves its copies running.
	// Once its Secret has been left so, it has no Sources.
	Sources []types.UID `json:"sources,omitempty"`
	Orphan  bool        `json:"orphan,omitempty"`

	// Grant was made for the plan whose digest is Granted, in the session whose fingerprint is Root.
	Grant   cloud.Grant `json:"grant"`
	Granted string      `json:"granted,omitempty"`
	Root    string      `json:"root,omitempty"`
	// Denied is the digest of a plan for which a simulation found the root credentials lacking.
	Denied string `json:"denied,omitempty"`

	// Key is the one for the Secret, unless the cloud has Lost it. Next has yet to be accepted by the cloud.
	// Old has been replaced, and may still be in use.
	Key  *mintedKey `json:"key,omitempty"`
	Next *mintedKey `json:"next,omitempty"`
	Old  *mintedKey `json:"old,omitempty"`
	Lost bool       `json:"lost,omitempty"`

	// Seen is the version that was last seen in every place that gets the Secret, first at SeenAt.
	Seen   string    `json:"seen,omitempty"`
	SeenAt time.Time `json:"seenAt,omitzero"`
	// SecretUID tells the workspace's Secret even if its annotations are removed.
	SecretUID types.UID `json:"secretUID,omitempty"`
	// Revoked is set once nothing is left in the cloud.
	Revoked bool `json:"revoked,omitempty"`
}

type objectName struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func nameOf(key store.Key) objectName { return objectName{key.Namespace, key.Name} }

func (n objectName) in(workspace string) store.Key {
	return store.Key{Workspace: workspace, Namespace: n.Namespace, Name: n.Name}
}

type mintedKey struct {
	cloud.Key
	Created time.Time `json:"created"`
	// Rotation is the value that the request's annotation had then.
	Rotation string `json:"rotation,omitempty"`
}

// DeepCopyObject shares the record's parts, since each is only ever replaced whole.
func (r *record) DeepCopyObject() runtime.Object { return new(*r) }

func (r *record) seat(workspace string) seat { return seat{r.Request.in(workspace), r.Cluster} }

func (r *record) slot(workspace string) slot { return slot{r.Secret.in(workspace), r.Cluster} }

func (r *record) key(workspace string) identityKey { return identityKey{workspace, r.Account, r.Name} }

// inCloud returns the identity as a cloud's client takes it.
func (r *record) inCloud() cloud.Identity {
	identity := r.Identity
	identity.Former = r.Grant.Status
	return identity
}

// data returns what the Secret should hold, or nil if the identity has no credentials.
func (r *record) data() cloud.Data {
	if r.Key != nil {
		return r.Key.Data
	}
	return r.Grant.Data
}

// version identifies the credentials.
func (r *record) version() string { return digest(r.Name, r.data()) }

// secret returns the Secret that carries the record's credentials.
func (r *record) secret() *corev1.Secret {
	annotations := map[string]string{
		requestv1.RequestMark:            r.Identity.Request,
		credentialsv1.IdentityAnnotation: r.Name,
		credentialsv1.KeysAnnotation:     strings.Join(slices.Sorted(maps.Keys(r.data())), ","),
	}
	maps.Copy(annotations, r.Grant.Annotations)
	return &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Secret.Namespace, Name: r.Secret.Name, Labels: map[string]string{requestv1.RequestMark: "true"}, Annotations: annotations,
		},
		Type: corev1.SecretTypeOpaque,
		Data: r.data(),
	}
}

type records struct {
	*reconcile.Stored[*record]
	store      *store.Store
	byIdentity *reconcile.Index[identityKey, store.Key, *record]
	bySlot     *reconcile.Index[slot, store.Key, *record]
	byRequest  *reconcile.Index[store.Key, store.Key, *record]
	byRoot     *reconcile.Index[store.Key, store.Key, *record]
}

func newRecords(r *reconcile.Runtime) records {
	stored := reconcile.NewStored[*record](r, credentialsv1.SchemeGroupVersion.WithResource("identities"))
	return records{
		Stored:     stored,
		store:      r.Store(),
		byIdentity: reconcile.NewStoredIndex(stored, func(key store.Key, r *record) []identityKey { return []identityKey{r.key(key.Workspace)} }),
		bySlot:     reconcile.NewStoredIndex(stored, func(key store.Key, r *record) []slot { return []slot{r.slot(key.Workspace)} }),
		byRequest:  reconcile.NewStoredIndex(stored, func(key store.Key, r *record) []store.Key { return []store.Key{r.Request.in(key.Workspace)} }),
		byRoot:     reconcile.NewStoredIndex(stored, func(key store.Key, r *record) []store.Key { return rootOf(key.Workspace, r.Access) }),
	}
}

// errUnsaved marks a failure of the store, which says nothing about the cloud.
var errUnsaved = errors.New("storing the record of an identity")

// save stores a record if it is still as it was read, and gives it its new resourceVersion.
func (t records) save(pass *reconcile.Pass, workspace string, r *record) error {
	unversioned := *r
	unversioned.ResourceVersion = ""
	value, err := json.Marshal(&unversioned)
	if err != nil {
		return err
	}
	revision, err := t.store.Put(pass, t.Resource(), store.Key{Workspace: workspace, Name: r.Name}, value, revisionOf(r))
	if err != nil {
		return errors.Join(errUnsaved, err)
	}
	r.ResourceVersion = strconv.FormatInt(revision, 10)
	return nil
}

func (t records) forget(pass *reconcile.Pass, workspace string, r *record) error {
	_, err := t.store.Delete(pass, t.Resource(), store.Key{Workspace: workspace, Name: r.Name}, revisionOf(r))
	return err
}

// revisionOf is 0 for a record that has not been stored.
func revisionOf(r *record) int64 {
	revision, _ := strconv.ParseInt(r.ResourceVersion, 10, 64)
	return revision
}
