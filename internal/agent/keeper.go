package agent

import (
	"context"
	"crypto"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/atoll-dev/atoll/internal/tunnel"
)

// clockCheck bounds a wait for the wall clock, which timers do not follow while a machine sleeps.
const clockCheck = time.Hour

// state is what an agent needs to open a tunnel.
type state struct {
	hub         tunnel.Hub
	certificate tls.Certificate
	installed   []string
}

// keeper looks after the agent's Secret, and the certificate in it. Each write names the version that was
// read, so of two agents, or of an agent and a new join, one wins and the other reads again.
type keeper struct {
	secrets corev1client.SecretInterface
	name    types.NamespacedName
	log     *slog.Logger

	mu sync.Mutex
	// last is the latest state that was complete.
	last *state
}

// current returns the state in the Secret, after spending the token if there is no certificate yet.
func (k *keeper) current(ctx context.Context) (*state, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	secret, err := k.secrets.Get(ctx, k.name.Name, metav1.GetOptions{})
	switch {
	case err != nil && k.last != nil:
		// With a tunnel, the hub can tell its users what is wrong with the member.
		return k.last, nil
	case err != nil:
		return nil, fmt.Errorf("reading secret %s: %w", k.name, err)
	case len(secret.Data[corev1.TLSCertKey]) == 0:
		if err := k.enrol(ctx, secret); err != nil {
			return nil, fmt.Errorf("exchanging the token for a certificate: %w", err)
		}
	}
	found, err := stateIn(secret)
	if err != nil {
		return nil, fmt.Errorf("secret %s: %w", k.name, err)
	}
	k.last = found
	return found, nil
}

func stateIn(secret *corev1.Secret) (found *state, err error) {
	settings := settingsIn(secret)
	found = &state{installed: settings.Installed}
	if found.hub, err = settings.hub(); err == nil {
		found.certificate, err = tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	}
	return found, err
}

// enrol stores the key before it spends the token, since only that key can ask again for a lost answer.
func (k *keeper) enrol(ctx context.Context, secret *corev1.Secret) error {
	settings := settingsIn(secret)
	hub, err := settings.hub()
	if err != nil {
		return fmt.Errorf("secret %s: %w", k.name, err)
	}
	if settings.Token == "" {
		return fmt.Errorf("secret %s has neither; join the cluster again", k.name)
	}
	key, keyPEM, err := keyFrom(secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return err
	}
	if err := k.store(ctx, secret, keyPEM, nil); err != nil {
		return err
	}
	certificate, err := hub.Enrol(ctx, key, settings.Token)
	if err != nil {
		return err
	}
	return k.store(ctx, secret, keyPEM, certificate)
}

// keyFrom reads a key, or makes one if keyPEM is empty.
func keyFrom(keyPEM []byte) (crypto.Signer, []byte, error) {
	var err error
	if len(keyPEM) == 0 {
		if keyPEM, err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
			return nil, nil, err
		}
	}
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	signer, ok := key.(crypto.Signer)
	if err != nil || !ok {
		return nil, nil, errors.New("the stored key is not a PEM private key")
	}
	return signer, keyPEM, nil
}

// store writes a key, and its certificate if there is one, and leaves secret as it was stored.
func (k *keeper) store(ctx context.Context, secret *corev1.Secret, keyPEM, certificate []byte) error {
	secret.Data[corev1.TLSPrivateKeyKey] = keyPEM
	if certificate != nil {
		secret.Data[corev1.TLSCertKey] = pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate})
		delete(secret.Data, tokenKey)
	}
	stored, err := k.secrets.Update(ctx, secret, metav1.UpdateOptions{})
	if err != nil {
		return fmt.Errorf("writing secret %s: %w", k.name, err)
	}
	*secret = *stored
	return nil
}

func (k *keeper) known() *state {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.last
}

// keepRenewed replaces the certificate and its key whenever they are due, until ctx ends.
func (k *keeper) keepRenewed(ctx context.Context) {
	delay, told := backoff(), ""
	for ; ctx.Err() == nil; pause(ctx, delay()) {
		known := k.known()
		if known == nil {
			continue
		}
		if left := time.Until(tunnel.RenewAt(known.certificate.Leaf)); left > 0 {
			pause(ctx, min(left, clockCheck))
			delay, told = backoff(), ""
		}
		if err := k.renewIfDue(ctx); err != nil && ctx.Err() == nil && err.Error() != told {
			told = err.Error()
			k.log.Warn("Cannot renew the certificate; trying again", "expires", known.certificate.Leaf.NotAfter, "cause", told)
		}
	}
}

func (k *keeper) renewIfDue(ctx context.Context) error {
	secret, err := k.secrets.Get(ctx, k.name.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	found, err := stateIn(secret)
	if err == nil && time.Now().After(tunnel.RenewAt(found.certificate.Leaf)) {
		found, err = k.renew(ctx, secret, found)
	}
	if err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.last = found
	return nil
}

func (k *keeper) renew(ctx context.Context, secret *corev1.Secret, present *state) (*state, error) {
	key, keyPEM, err := keyFrom(nil)
	if err != nil {
		return nil, err
	}
	certificate, err := present.hub.Renew(ctx, key, present.certificate)
	if err != nil {
		return nil, err
	}
	if err := k.store(ctx, secret, keyPEM, certificate); err != nil {
		return nil, err
	}
	k.log.Info("Renewed the certificate")
	return stateIn(secret)
}
