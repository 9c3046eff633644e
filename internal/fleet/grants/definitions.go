package grants

import (
	"cmp"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/portable"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// offer is an owner's definition that a team gets too.
type offer struct {
	original  store.Key
	ownerPath string
}

func offeredBy(definition metav1.Object) string {
	return definition.GetAnnotations()[fleetv1.OfferedByAnnotation]
}

// keepDefinition writes an offered definition in a team's workspace, unless the team has written its own. One
// that is no longer offered becomes the team's, since deleting it would delete the team's objects.
func (f *Feature) keepDefinition(pass *reconcile.Pass, key store.Key) error {
	o, offered := f.offers.Get(pass, key)
	stored, exists := f.definitions.Get(pass, key)
	if !offered {
		if !exists || offeredBy(stored) == "" {
			return nil
		}
		if err := pass.Confirm(key.Workspace); err != nil {
			return err
		}
		stored = stored.DeepCopy()
		delete(stored.Annotations, fleetv1.OfferedByAnnotation)
		_, err := f.definitions.Update(pass, key.Workspace, stored)
		return err
	}
	original, found := f.definitions.Get(pass, o.original)
	if !found || exists && (stored.Annotations[fleetv1.ImportedAnnotation] == "" || stored.DeletionTimestamp != nil) {
		return nil
	}
	wanted := portable.Definition(original, cmp.Or(original.Annotations[fleetv1.ImportedAnnotation], o.ownerPath))
	wanted.Annotations[fleetv1.OfferedByAnnotation] = o.ownerPath
	err := f.putDefinition(pass, key.Workspace, stored, wanted)
	if !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err) {
		return err
	}
	message := fmt.Sprintf("workspace %s: %.400s", f.directory.PathOf(pass, key.Workspace), err.Error())
	f.troubles.Put(pass, trouble{subject{"definition", o.original}, message}, struct{}{})
	return reconcile.Quiet(err)
}

// putDefinition replaces stored, which may be nil.
func (f *Feature) putDefinition(pass *reconcile.Pass, workspace string, stored, wanted *apiextensionsv1.CustomResourceDefinition) error {
	if stored == nil {
		_, err := f.definitions.Create(pass, workspace, wanted)
		return err
	}
	next := stored.DeepCopy()
	next.Spec = wanted.Spec
	for key, value := range wanted.Annotations {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	_, err := f.definitions.Update(pass, workspace, next)
	return err
}
