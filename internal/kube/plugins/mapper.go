package plugins

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// mapper answers, for one workspace, the two questions that policies ask of a RESTMapper.
type mapper struct {
	meta.RESTMapper

	catalog   *catalog.Catalog
	pass      *reconcile.Pass
	workspace string
}

func (m mapper) RESTMapping(name schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	kind, served := m.catalog.KindNamed(m.pass, m.workspace, name)
	if !served {
		return nil, &meta.NoKindMatchError{GroupKind: name, SearchedVersions: versions}
	}
	if len(versions) > 0 {
		kind.Version = versions[0]
	}
	mapping := &meta.RESTMapping{Resource: kind.GroupVersionResource(), GroupVersionKind: kind.GroupVersionKind, Scope: meta.RESTScopeRoot}
	if kind.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	return mapping, nil
}

func (m mapper) KindsFor(resource schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	kind, served := m.catalog.KindServedAs(m.pass, m.workspace, resource.GroupResource())
	if !served {
		return nil, &meta.NoResourceMatchError{PartialResource: resource}
	}
	return []schema.GroupVersionKind{resource.GroupVersion().WithKind(kind.Kind)}, nil
}
