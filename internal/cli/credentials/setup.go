package credentials

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

const undoTimeout = 30 * time.Second

// Setup makes or changes a CloudAccount and its root Secret.
type Setup struct {
	Name string
	// Edit changes the account's spec, which is empty for a new one.
	Edit func(*credentialsv1.CloudAccountSpec) error
	// Root, if set, returns what to store in the root Secret.
	Root    func(credentialsv1.Platform) (map[string][]byte, error)
	Timeout time.Duration

	workspace *client.Workspace
	undo      []func(context.Context) error
}

// Run returns the account once it is Ready. Otherwise it puts back what was there before.
func (s *Setup) Run(ctx context.Context, w *client.Workspace) (*credentialsv1.CloudAccount, error) {
	s.workspace = w
	account, err := s.run(ctx)
	if err == nil || len(s.undo) == 0 {
		return account, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	for i := len(s.undo) - 1; i >= 0; i-- {
		if failure := s.undo[i](ctx); failure != nil && !apierrors.IsNotFound(failure) {
			return nil, fmt.Errorf("%w\nundoing the setup failed too: %w", err, failure)
		}
	}
	return nil, fmt.Errorf("%w\nthe setup was undone", err)
}

func (s *Setup) run(ctx context.Context) (*credentialsv1.CloudAccount, error) {
	account, err := accounts(s.workspace).Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		account, err = &credentialsv1.CloudAccount{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}, nil
	}
	if err != nil {
		return nil, err
	}
	before, spec := account.Spec, account.Spec.DeepCopy()
	if err := s.Edit(spec); err != nil {
		return nil, err
	}
	var root map[string][]byte
	if s.Root != nil {
		if root, err = s.Root(spec.Platform); err != nil {
			return nil, err
		}
		if spec.SecretRef == nil {
			spec.SecretRef = &fleetv1.SecretReference{Namespace: metav1.NamespaceSystem, Name: "cloudaccount-" + s.Name}
		}
	}
	if err := s.write(ctx, account.UID != "", *spec, metav1.DryRunAll); err != nil {
		return nil, err
	}
	if root != nil {
		if err := s.storeRoot(ctx, *spec.SecretRef, root, equality.Semantic.DeepEqual(before.SecretRef, spec.SecretRef)); err != nil {
			return nil, err
		}
	}
	// The undo comes first, since a write whose answer is lost may have been made.
	s.undo = append(s.undo, func(ctx context.Context) error {
		if account.UID == "" {
			return accounts(s.workspace).Delete(ctx, s.Name, metav1.DeleteOptions{})
		}
		return s.write(ctx, true, before)
	})
	if err := s.write(ctx, account.UID != "", *spec); err != nil {
		if apierrors.IsAlreadyExists(err) {
			s.undo = s.undo[:len(s.undo)-1]
		}
		return nil, err
	}
	return s.awaitReady(ctx)
}

func (s *Setup) write(ctx context.Context, exists bool, spec credentialsv1.CloudAccountSpec, dryRun ...string) error {
	api := accounts(s.workspace)
	if !exists {
		_, err := api.Create(ctx, &credentialsv1.CloudAccount{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: spec}, metav1.CreateOptions{DryRun: dryRun})
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		account, err := api.Get(ctx, s.Name, metav1.GetOptions{})
		if err == nil {
			account.Spec = spec
			_, err = api.Update(ctx, account, metav1.UpdateOptions{DryRun: dryRun})
		}
		return err
	})
}

// storeRoot replaces a Secret's content only if it is the account's root already.
func (s *Setup) storeRoot(ctx context.Context, ref fleetv1.SecretReference, data map[string][]byte, isRoot bool) error {
	secrets := s.workspace.Kube.CoreV1().Secrets(ref.Namespace)
	before, err := secrets.Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		root := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: ref.Name}, Type: credentialsv1.RootSecretType, Data: data}
		if _, err = secrets.Create(ctx, root, metav1.CreateOptions{}); err == nil {
			s.undo = append(s.undo, func(ctx context.Context) error { return secrets.Delete(ctx, ref.Name, metav1.DeleteOptions{}) })
		}
		return err
	}
	if err != nil {
		return err
	}
	next := before.DeepCopy()
	if next.Data == nil {
		next.Data = map[string][]byte{}
	}
	if maps.Copy(next.Data, data); equality.Semantic.DeepEqual(before, next) {
		return nil
	}
	if !isRoot {
		return fmt.Errorf("the secret %s/%s exists with other content; use it as it is with --secret alone, or name another", ref.Namespace, ref.Name)
	}
	if next, err = secrets.Update(ctx, next, metav1.UpdateOptions{}); err == nil {
		s.undo = append(s.undo, func(ctx context.Context) error {
			next.Data = before.Data
			_, err := secrets.Update(ctx, next, metav1.UpdateOptions{})
			return err
		})
	}
	return err
}

// awaitReady waits for a verdict on the account's present spec and root Secret.
func (s *Setup) awaitReady(ctx context.Context) (account *credentialsv1.CloudAccount, err error) {
	err = wait.PollUntilContextTimeout(ctx, pollEvery, s.Timeout, true, func(context.Context) (bool, error) {
		if account, err = accounts(s.workspace).Get(ctx, s.Name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		var version string
		if ref := account.Spec.SecretRef; ref != nil {
			root, err := s.workspace.Kube.CoreV1().Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
			if err != nil {
				return false, err
			}
			version = root.ResourceVersion
		}
		ready := meta.FindStatusCondition(account.Status.Conditions, credentialsv1.AccountReady)
		switch {
		case ready == nil, ready.ObservedGeneration != account.Generation, account.Status.ObservedSecretVersion != version:
			return false, nil
		case ready.Status == metav1.ConditionFalse:
			return false, errors.New(ready.Message)
		}
		return ready.Status == metav1.ConditionTrue, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("the cloud has not answered after %s", s.Timeout)
	}
	return account, err
}
