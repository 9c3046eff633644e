package placements

import (
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// content is what an object's copies should hold, or why that cannot be made.
type content struct {
	manifest *manifest.Manifest
	problem  string
}

func (c content) equal(other content) bool {
	if c.manifest == nil || other.manifest == nil {
		return c == other
	}
	return c.manifest.Hash == other.manifest.Hash
}

func (f *Feature) deriveContent(pass *reconcile.Pass, address reconcile.Address) error {
	stored := pass.Object(address.Resource, address.Key)
	if stored == nil {
		return nil
	}
	object, err := stored.Unstructured()
	if err == nil {
		f.contents.Put(pass, address, f.contentOf(pass, address, object))
	}
	return err
}

// contentOf makes the content of an object that is, or could be, stored at an address. It may change the object.
func (f *Feature) contentOf(pass *reconcile.Pass, address reconcile.Address, object *unstructured.Unstructured) (c content) {
	err := f.applyDefinition(pass, address, object)
	if err == nil {
		c.manifest, err = f.maker.Make(object, f.delivery.Owner(address.Workspace), f.clusterID(pass, address.Workspace))
	}
	if err != nil {
		c.problem = err.Error()
	}
	return c
}

// applyDefinition puts a custom resource in the version in which it is sent, and names its definition.
func (f *Feature) applyDefinition(pass *reconcile.Pass, address reconcile.Address, object *unstructured.Unstructured) error {
	if address.Resource.Identity == "" {
		return nil
	}
	definition, defined := f.catalog.Definition(pass, address.Workspace, address.Resource.GroupResource())
	if !defined {
		return errors.New("its definition is gone")
	}
	kind, _ := catalog.KindOf(definition, address.Resource.Identity)
	converts := definition.Spec.Conversion != nil && definition.Spec.Conversion.Strategy != apiextensionsv1.NoneConverter
	if stored := object.GroupVersionKind().Version; stored != kind.Version && converts {
		return fmt.Errorf("it is stored as %s and would be sent as %s; make that the storage version and write the object again", stored, kind.Version)
	}
	object.SetGroupVersionKind(kind.GroupVersionKind)
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{delivery.DefinitionAnnotation: string(definition.UID)}))
	return nil
}
