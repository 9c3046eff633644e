package stored

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Warn records a warning about an object, unless the workspace still has the same one.
func Warn(pass *reconcile.Pass, r *reconcile.Runtime, workspace string, about corev1.ObjectReference, reason, message string) error {
	events, sum := reconcile.NewStored[*corev1.Event](r, corev1.SchemeGroupVersion.WithResource("events")), sha256.Sum256([]byte(string(about.UID)+message))
	key := store.Key{Workspace: workspace, Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), Name: fmt.Sprintf("warning.%x", sum[:12])}
	// Its expiry is no reason to run again.
	if r.Store().Get(events.Resource(), key) != nil {
		return nil
	}
	now := metav1.Now()
	_, err := events.Create(pass, workspace, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, InvolvedObject: about,
		Type: corev1.EventTypeWarning, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: reconcile.FieldManager}, Count: 1, FirstTimestamp: now, LastTimestamp: now,
	})
	if apierrors.IsForbidden(err) {
		// The namespace is being deleted, or a quota is used up. An event is not worth a retry.
		return nil
	}
	return err
}
