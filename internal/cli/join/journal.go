package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
)

// requestTimeout bounds a request that an interrupt must not cut short.
const requestTimeout = 15 * time.Second

// journal records how to undo each change of a join.
type journal struct {
	entries []entry
}

type entry struct {
	what string
	undo func(context.Context) error
}

// do makes a change unless ctx has ended. A change that has begun is not interrupted, since it could
// land after its undoing. It is recorded unless the server refused it, since a lost answer proves nothing.
func (j *journal) do(ctx context.Context, what string, change, undo func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := uninterrupted(ctx, change)
	if status, ok := errors.AsType[*apierrors.StatusError](err); !ok || status.Status().Code >= 500 {
		j.entries = append(j.entries, entry{what, undo})
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", what, err)
	}
	return nil
}

// rollBack undoes all changes, last first, and returns cause with the outcome.
func (j *journal) rollBack(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		cause = errors.New("interrupted")
	}
	var left []string
	for _, e := range slices.Backward(j.entries) {
		if err := uninterrupted(ctx, e.undo); err != nil {
			left = append(left, fmt.Sprintf("\n  %s: %v", e.what, err))
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("%w\nThese changes could not be undone; joining again finishes, and unjoin with --member-kubeconfig removes them:%s", cause, strings.Join(left, ""))
	}
	return fmt.Errorf("%w\nThe workspace and the member are as they were", cause)
}

func uninterrupted(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	return request(ctx)
}

type object interface {
	metav1.Object
	runtime.Object
}

// objects is what client-go's typed clients have in common.
type objects[T object] interface {
	deleter
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

type deleter interface {
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// ensure creates want, or else gives the object of its name what carry takes from want. To undo the
// latter, carry is called with the object as it was. It returns the object as stored.
func ensure[T object](ctx context.Context, j *journal, api objects[T], kind string, want T, carry func(to, from T)) (T, error) {
	before, err := api.Get(ctx, want.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return create(ctx, j, api, kind, want)
	}
	if err != nil {
		return want, err
	}
	stored := before.DeepCopyObject().(T)
	if carry(stored, want); equality.Semantic.DeepEqual(stored, before) {
		return stored, nil
	}
	err = j.do(ctx, describe(kind, want), func(ctx context.Context) (err error) {
		stored, err = update(ctx, api, want.GetName(), func(to T) { carry(to, want) }, nil)
		return err
	}, func(ctx context.Context) error {
		_, err := update(ctx, api, want.GetName(), func(to T) { carry(to, before) }, nil)
		return err
	})
	return stored, err
}

func create[T object](ctx context.Context, j *journal, api objects[T], kind string, want T) (T, error) {
	var stored T
	err := j.do(ctx, describe(kind, want), func(ctx context.Context) (err error) {
		stored, err = api.Create(ctx, want, metav1.CreateOptions{})
		return err
	}, func(ctx context.Context) error {
		return remove(ctx, api, want.GetName())
	})
	return stored, err
}

// discard deletes an object that is in the way of one that differs in an immutable field.
func discard[T object](ctx context.Context, j *journal, api objects[T], kind string, old T) error {
	old.SetResourceVersion("")
	old.SetUID("")
	return j.do(ctx, describe(kind, old), func(ctx context.Context) error {
		return remove(ctx, api, old.GetName())
	}, func(ctx context.Context) error {
		_, err := api.Create(ctx, old, metav1.CreateOptions{})
		return err
	})
}

// update edits the latest version of an object.
func update[T object](ctx context.Context, api objects[T], name string, edit func(T), dryRun []string) (T, error) {
	var latest T
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if latest, err = api.Get(ctx, name, metav1.GetOptions{}); err != nil {
			return err
		}
		edit(latest)
		latest, err = api.Update(ctx, latest, metav1.UpdateOptions{DryRun: dryRun})
		return err
	})
	return latest, err
}

// remove deletes an object. One that is gone already is no error.
func remove(ctx context.Context, api deleter, name string) error {
	if err := api.Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func describe(kind string, obj metav1.Object) string {
	return kind + " " + strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
}
