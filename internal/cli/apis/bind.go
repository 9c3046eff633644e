package apis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/view"
)

// ParseExport reads PATH:NAME, or the name of an export in the current workspace.
func ParseExport(text string) (apisv1alpha2.ExportReference, error) {
	i := strings.LastIndex(text, ":")
	if i+1 == len(text) {
		return apisv1alpha2.ExportReference{}, fmt.Errorf("%q names no export; write PATH:EXPORT", text)
	}
	return apisv1alpha2.ExportReference{Path: strings.TrimPrefix(text[:max(i, 0)], ":"), Name: text[i+1:]}, nil
}

// Decide returns a binding's new answers, given the export's claims that it has not accepted.
type Decide func(binding *apisv1alpha2.APIBinding, open []apisv1alpha2.ExportedClaim) ([]apisv1alpha2.AcceptablePermissionClaim, error)

// Bind binds an export, or goes on with its binding, and answers the claims. A consumer may not be allowed to
// read the export, so the claims are learned from a binding that accepts none. If it fails, it removes a binding
// that it made.
func Bind(ctx context.Context, w *client.Workspace, name string, export apisv1alpha2.ExportReference, decide Decide) (*apisv1alpha2.APIBinding, error) {
	wanted := &apisv1alpha2.APIBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: apisv1alpha2.APIBindingSpec{Reference: apisv1alpha2.BindingReference{Export: export}}}
	made, createErr := w.Bindings().Create(ctx, wanted, metav1.CreateOptions{})
	if createErr != nil && !apierrors.IsAlreadyExists(createErr) {
		return nil, createErr
	}
	binding, err := complete(ctx, w, wanted, decide)
	if err == nil || createErr != nil {
		return binding, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if undoErr := w.Bindings().Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &made.UID}}); undoErr != nil {
		return nil, errors.Join(err, fmt.Errorf("apibinding %s is left over: %w", name, undoErr))
	}
	_, _ = await(ctx, w, name, func(*apisv1alpha2.APIBinding) bool { return false })
	return nil, fmt.Errorf("%w; nothing was bound", err)
}

func complete(ctx context.Context, w *client.Workspace, wanted *apisv1alpha2.APIBinding, decide Decide) (*apisv1alpha2.APIBinding, error) {
	binding, err := await(ctx, w, wanted.Name, isObserved)
	if err != nil {
		return nil, err
	}
	if binding.Spec.Reference != wanted.Spec.Reference {
		return nil, fmt.Errorf("apibinding %s binds %s; choose another name with --name", binding.Name, binding.Spec.Reference.Export)
	}
	if binding.DeletionTimestamp != nil {
		return nil, fmt.Errorf("apibinding %s is being deleted; wait until it is gone", binding.Name)
	}
	if condition := meta.FindStatusCondition(binding.Status.Conditions, apisv1alpha2.BindingUpToDate); condition.Status != metav1.ConditionTrue {
		return nil, errors.New(condition.Message)
	}
	answers, err := decide(binding, view.OpenClaims(binding))
	if err != nil || len(answers) == 0 {
		return binding, err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if binding, err = w.Bindings().Get(ctx, wanted.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		for _, answer := range answers {
			if i := indexOf(binding, answer.ClaimedResource); i >= 0 {
				binding.Spec.PermissionClaims[i] = answer
			} else {
				binding.Spec.PermissionClaims = append(binding.Spec.PermissionClaims, answer)
			}
		}
		_, err = w.Bindings().Update(ctx, binding, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	return await(ctx, w, wanted.Name, isObserved)
}

func indexOf(binding *apisv1alpha2.APIBinding, resource apisv1alpha2.ClaimedResource) int {
	return slices.IndexFunc(binding.Spec.PermissionClaims, func(a apisv1alpha2.AcceptablePermissionClaim) bool { return a.ClaimedResource == resource })
}

// Acceptance returns the answer that accepts a claim, and whether that only adds verbs to an earlier one. Then it
// keeps the selector that the binding has chosen.
func Acceptance(binding *apisv1alpha2.APIBinding, claim apisv1alpha2.ExportedClaim) (answer apisv1alpha2.AcceptablePermissionClaim, widens bool) {
	answer = claim.Answer(apisv1alpha2.ClaimAccepted)
	i := indexOf(binding, claim.ClaimedResource)
	if widens = i >= 0 && binding.Spec.PermissionClaims[i].State == apisv1alpha2.ClaimAccepted; widens {
		answer.Selector = binding.Spec.PermissionClaims[i].Selector
	}
	return answer, widens
}

func isObserved(binding *apisv1alpha2.APIBinding) bool {
	condition := meta.FindStatusCondition(binding.Status.Conditions, apisv1alpha2.BindingUpToDate)
	return condition != nil && condition.ObservedGeneration == binding.Generation && condition.Reason != "MissingIdentityHash"
}

func await(ctx context.Context, w *client.Workspace, name string, done func(*apisv1alpha2.APIBinding) bool) (binding *apisv1alpha2.APIBinding, err error) {
	err = wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(ctx context.Context) (bool, error) {
		binding, err = w.Bindings().Get(ctx, name, metav1.GetOptions{})
		return err == nil && done(binding), err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("apibinding %s is not bound after %s; its export may have no identity", name, patience)
	}
	return binding, err
}
