package clusters

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/member/token"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	renewalTimeout = 15 * time.Second
	// clockCheck bounds a wait for the wall clock, which timers do not follow while a machine sleeps.
	clockCheck = time.Hour
	// renewalSpacing is the least time between two renewals, whatever a member grants.
	renewalSpacing = time.Minute
)

// renewalFailure is why a token that is due has not been replaced by one that lasts.
type renewalFailure struct {
	message string
	// token is the one in the Secret, which is not to be renewed before retryAt.
	token   string
	retryAt time.Time
}

// renewer keeps the tokens that joining stored far from their expiry. Each token asks for its successor.
type renewer struct {
	members  *member.Table
	clusters *reconcile.Stored[*fleetv1.Cluster]
	secrets  *reconcile.Stored[*corev1.Secret]
	failures *reconcile.Table[store.Key, renewalFailure]
}

func newRenewer(r *reconcile.Runtime, members *member.Table, clusters *reconcile.Stored[*fleetv1.Cluster], secrets *reconcile.Stored[*corev1.Secret]) *renewer {
	return &renewer{members: members, clusters: clusters, secrets: secrets, failures: reconcile.NewTable[store.Key, renewalFailure](r, nil)}
}

func (r *renewer) run(pass *reconcile.Pass, key store.Key) error {
	secret, current, ok := r.renewable(pass, key)
	if !ok {
		return nil
	}
	due := current.RenewAt()
	if failure, _ := r.failures.Peek(key); failure.token == current.Value {
		r.failures.Put(pass, key, failure)
		due = failure.retryAt
	}
	if time.Now().Before(due) {
		pass.RunAgainAt(due)
		pass.RunAgainAfter(clockCheck)
		return nil
	}
	if found, _ := r.members.Get(pass, key); found.Reachable {
		return r.renew(pass, key, found.Connection, secret, current)
	}
	return nil
}

// renewable returns a Cluster's token if it expires and lies where joining puts it. The hub writes no
// other Secret, since naming one in a Cluster takes only the right to read it.
func (r *renewer) renewable(pass *reconcile.Pass, key store.Key) (*corev1.Secret, token.Token, bool) {
	own := fleetv1.SecretReference{Namespace: fleetv1.SystemNamespace, Name: key.Name}
	if cluster, ok := r.clusters.Get(pass, key); !ok || cluster.Spec.Connection.SecretRef != own {
		return nil, token.Token{}, false
	}
	secret, ok := r.secrets.Get(pass, secretKey(key.Workspace, own))
	if !ok || secret.Type != fleetv1.MemberTokenSecretType {
		return nil, token.Token{}, false
	}
	current, ok := token.Parse(tokenIn(secret))
	return secret, current, ok
}

func (r *renewer) renew(pass *reconcile.Pass, key store.Key, connection *member.Connection, secret *corev1.Secret, current token.Token) error {
	fresh, err := requestToken(pass, connection, current)
	if err != nil {
		r.failures.Put(pass, key, renewalFailure{token: current.Value, message: fmt.Sprintf(
			"the token expires at %s and cannot be renewed: %s; join the cluster again", current.Expires.UTC().Format(time.RFC3339), refusal(err))})
		return reconcile.Quiet(err)
	}
	if fresh.Expires.After(current.Expires) {
		secret = secret.DeepCopy()
		secret.Data[fleetv1.MemberTokenKey] = []byte(fresh.Value)
		if _, err := r.secrets.Update(pass, key.Workspace, secret); err != nil {
			return err
		}
		current = fresh
	}
	// A member that has begun to shorten tokens leaves the best one due at once, so renewals are paced.
	if !current.RenewAt().After(time.Now().Add(renewalSpacing)) {
		retryAt := time.Now().Add(max(min(fresh.Granted(), token.Lifetime)/3, renewalSpacing))
		r.failures.Put(pass, key, renewalFailure{token: current.Value, retryAt: retryAt, message: fmt.Sprintf(
			"the member grants tokens of only %s, which an outage of the hub could outlast; join the cluster again to use a token Secret",
			duration.HumanDuration(fresh.Granted()))})
		pass.RunAgainAt(retryAt)
	}
	return nil
}

func requestToken(ctx context.Context, connection *member.Connection, current token.Token) (token.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	client, err := corev1client.NewForConfig(connection.Config())
	if err != nil {
		return token.Token{}, err
	}
	return token.Request(ctx, client, current.Account)
}

// refusal words a failed request the same way each time, and repeats nothing that the member said.
func refusal(err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := int(status.Status().Code)
		return fmt.Sprintf("the member answers %d %s", code, http.StatusText(code))
	}
	return "the member gave no token"
}
