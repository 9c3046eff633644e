package credentials

import (
	"bytes"
	"encoding/base64"
	"errors"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// publish makes a Secret of the workspace hold its identity's credentials, and forgets the slot's revoked
// records. One controller does both, so no Secret is written after the record that proves it ours is gone.
// It also notes the Placements of a member's records, since it never waits for a cloud.
func (f *Feature) publish(pass *reconcile.Pass, at slot) error {
	if at.cluster == "" {
		if err := f.writeSecret(pass, at); err != nil {
			if _, refused := errors.AsType[*apierrors.StatusError](err); refused && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
				f.unwritten.Put(pass, at, f.withoutCredentials(pass, at, err))
			}
			return reconcile.Quiet(err)
		}
	}
	for _, r := range f.records.bySlot.List(pass, at) {
		if r.Revoked {
			if err := pass.Confirm(at.workspace()); err != nil {
				return err
			}
			return reconcile.Quiet(f.records.forget(pass, at.workspace(), r))
		}
		if at.cluster != "" {
			if err := f.notePlacements(pass, at.workspace(), r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Feature) writeSecret(pass *reconcile.Pass, at slot) error {
	workspace := at.workspace()
	secret, exists := f.secrets.Get(pass, at.secret)
	var maker *record
	if exists {
		if maker = f.makerOf(pass, at.secret, secret); maker == nil {
			return nil
		}
	}
	r := f.published(pass, at)
	if r != nil {
		// In mode Manual, what the hub made before is the admin's to edit.
		if p, _ := f.plans.Get(pass, r.seat(workspace)); p.terms.mode == credentialsv1.Manual || p.trouble.condition == requestv1.MissingTargetNamespace {
			r = nil
		}
	}
	var write func() error
	switch {
	case r == nil && exists && maker.Revoked:
		write = func() error { return f.secrets.Delete(pass, workspace, secret) }
	case r == nil, exists && equality.Semantic.DeepEqual(secret, filled(secret, r)):
		return nil
	case !exists:
		write = func() error { _, err := f.secrets.Create(pass, workspace, r.secret()); return err }
	case secret.Type != corev1.SecretTypeOpaque, secret.Immutable != nil && *secret.Immutable && !carries(secret, r):
		// The deletion brings the run that makes it anew.
		write = func() error { return f.secrets.Delete(pass, workspace, secret) }
	default:
		write = func() error { _, err := f.secrets.Update(pass, workspace, filled(secret, r)); return err }
	}
	if err := pass.Confirm(workspace); err != nil {
		return err
	}
	return write()
}

// withoutCredentials returns the text of a refusal, which a webhook may have put the Secret in.
func (f *Feature) withoutCredentials(pass *reconcile.Pass, at slot, err error) string {
	var secrets []string
	for _, r := range f.records.bySlot.List(pass, at) {
		for _, value := range r.data() {
			secrets = append(secrets, base64.StdEncoding.EncodeToString(value), string(value))
		}
	}
	return cloud.Refusal("", "", err.Error(), secrets...).Message
}

// makerOf returns the record that a Secret of the workspace was made from, or nil if the hub did not make it.
func (f *Feature) makerOf(pass *reconcile.Pass, key store.Key, secret *corev1.Secret) *record {
	var byUID *record
	for _, r := range f.records.bySlot.List(pass, slot{secret: key}) {
		if secret.Annotations[credentialsv1.IdentityAnnotation] == r.Name {
			return r
		}
		if secret.UID == r.SecretUID {
			byUID = r
		}
	}
	return byUID
}

// filled returns a Secret with a record's credentials in the place of those that the hub put there before.
// Keys that others added stay.
func filled(secret *corev1.Secret, r *record) *corev1.Secret {
	wanted, next := r.secret(), secret.DeepCopy()
	for key := range strings.SplitSeq(secret.Annotations[credentialsv1.KeysAnnotation], ",") {
		delete(next.Data, key)
	}
	if next.Data == nil {
		next.Data = cloud.Data{}
	}
	maps.Copy(next.Data, wanted.Data)
	delete(next.Annotations, requestv1.PolicyAnnotation)
	next.Labels, next.Annotations = labels.Merge(next.Labels, wanted.Labels), labels.Merge(next.Annotations, wanted.Annotations)
	return next
}

// carries reports whether a Secret has a record's credentials.
func carries(secret *corev1.Secret, r *record) bool {
	return secret.Annotations[credentialsv1.IdentityAnnotation] == r.Name && holds(secret, r.data())
}

func holds(secret *corev1.Secret, data cloud.Data) bool {
	for key, value := range data {
		if !bytes.Equal(secret.Data[key], value) {
			return false
		}
	}
	return data != nil
}
