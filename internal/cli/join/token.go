package join

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/atoll-dev/atoll/internal/member/token"
)

const pollInterval = 100 * time.Millisecond

// takeToken returns a token for the account that outlasts a long outage of the hub.
func (p *Plan) takeToken(ctx context.Context, j *journal, progress io.Writer) (string, error) {
	granted, err := token.Request(ctx, p.member.CoreV1(), types.NamespacedName(p.account))
	if err != nil {
		return "", fmt.Errorf("requesting a token for service account %s: %w", p.account, err)
	}
	if !granted.Shortened() {
		return granted.Value, nil
	}
	say(progress, "The member shortens tokens to %s, which an outage of the hub could outlast; using a token Secret, which does not expire",
		duration.HumanDuration(granted.Granted()))
	return p.takeSecretToken(ctx, j)
}

// takeSecretToken has the member's token controller issue a token. Each join makes a new Secret, so
// that the last one works until this one has proved itself.
func (p *Plan) takeSecretToken(ctx context.Context, j *journal) (string, error) {
	secrets := p.member.CoreV1().Secrets(p.account.Namespace)
	secret := &corev1.Secret{ObjectMeta: p.account.meta(p.account.Namespace, p.account.Name+"-"+rand.String(5)), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: p.account.Name}
	if _, err := create(ctx, j, secrets, "secret", secret); err != nil {
		return "", err
	}
	var value []byte
	err := wait.PollUntilContextTimeout(ctx, pollInterval, p.Timeout, true, func(ctx context.Context) (bool, error) {
		filled, err := secrets.Get(ctx, secret.Name, metav1.GetOptions{})
		if err == nil {
			value = filled.Data[corev1.ServiceAccountTokenKey]
		}
		return len(value) > 0, err
	})
	if wait.Interrupted(err) {
		return "", fmt.Errorf("no token was put in %s within %s; is kube-controller-manager running there?", describe("secret", secret), p.Timeout)
	}
	return string(value), err
}

// tokenSecrets returns the account's token Secrets. Whoever may not list Secrets sees none, and can
// still join a member that needs none.
func (a account) tokenSecrets(ctx context.Context, member kubernetes.Interface) []corev1.Secret {
	list, err := member.CoreV1().Secrets(a.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: accountLabel + "=" + a.Name, FieldSelector: "type=" + string(corev1.SecretTypeServiceAccountToken),
	})
	if err != nil {
		return nil
	}
	return list.Items
}

// dropOldTokenSecrets revokes the tokens that this join has replaced.
func (p *Plan) dropOldTokenSecrets(ctx context.Context) error {
	var errs []error
	for _, secret := range p.oldTokenSecrets {
		errs = append(errs, uninterrupted(ctx, func(ctx context.Context) error {
			return remove(ctx, p.member.CoreV1().Secrets(secret.Namespace), secret.Name)
		}))
	}
	return errors.Join(errs...)
}
