// Package tokens fills the Secrets of type kubernetes.io/service-account-token. Each gets a token that
// is bound to it, so deleting the Secret revokes the token.
package tokens

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Issue returns a token of an account in the context's workspace that lasts as long as a Secret.
type Issue func(context.Context, *corev1.ServiceAccount, *corev1.Secret) (string, error)

type controller struct {
	secrets  *reconcile.Stored[*corev1.Secret]
	accounts *reconcile.Stored[*corev1.ServiceAccount]
	issue    Issue
	rootCA   []byte
}

// Register adds the controller.
func Register(runtime *reconcile.Runtime, issue Issue, rootCA []byte) {
	c := &controller{
		secrets:  reconcile.NewStored[*corev1.Secret](runtime, corev1.SchemeGroupVersion.WithResource("secrets")),
		accounts: reconcile.NewStored[*corev1.ServiceAccount](runtime, corev1.SchemeGroupVersion.WithResource("serviceaccounts")),
		issue:    issue,
		rootCA:   rootCA,
	}
	reconcile.Register(runtime, reconcile.Controller[store.Key]{Name: "token secret", Run: c.run}, c.secrets.Where(holdsToken))
}

func holdsToken(secret *corev1.Secret) bool {
	return secret.Type == corev1.SecretTypeServiceAccountToken && secret.DeletionTimestamp == nil
}

func (c *controller) run(pass *reconcile.Pass, key store.Key) error {
	secret, exists := c.secrets.Get(pass, key)
	if !exists || !holdsToken(secret) {
		return nil
	}
	account, exists := c.accounts.Get(pass, store.Key{Workspace: key.Workspace, Namespace: key.Namespace, Name: secret.Annotations[corev1.ServiceAccountNameKey]})
	switch issuedTo := secret.Annotations[corev1.ServiceAccountUIDKey]; {
	case issuedTo != "" && (!exists || issuedTo != string(account.UID)):
		return c.secrets.Delete(pass, key.Workspace, secret)
	case !exists:
		// The account may come later in the same manifest.
		return nil
	}
	filled, err := c.fill(store.WithWorkspace(pass, key.Workspace), account, secret.DeepCopy())
	if err == nil {
		_, err = c.secrets.Update(pass, key.Workspace, filled)
	}
	return err
}

func (c *controller) fill(ctx context.Context, account *corev1.ServiceAccount, secret *corev1.Secret) (*corev1.Secret, error) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	if len(secret.Data[corev1.ServiceAccountTokenKey]) == 0 {
		token, err := c.issue(ctx, account, secret)
		if err != nil {
			return nil, err
		}
		secret.Data[corev1.ServiceAccountTokenKey] = []byte(token)
	}
	secret.Data[corev1.ServiceAccountRootCAKey] = c.rootCA
	secret.Data[corev1.ServiceAccountNamespaceKey] = []byte(secret.Namespace)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, corev1.ServiceAccountUIDKey, string(account.UID))
	return secret, nil
}
