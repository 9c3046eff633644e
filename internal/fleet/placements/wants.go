package placements

import (
	"errors"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

type pickKey struct {
	placement store.Key
	object    reconcile.Address
}

// pick is an object that a Placement matches.
type pick struct {
	object    delivery.ObjectID
	kind      member.Kind
	labels    map[string]string
	created   time.Time
	exclusion selection.Exclusion
}

func (p pick) travels() bool { return p.exclusion == selection.Exclusion{} }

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

// derivePicks puts a pick for each Placement that matches an object.
func (f *Feature) derivePicks(pass *reconcile.Pass, address reconcile.Address) error {
	object := pass.Object(address.Resource, address.Key)
	kind, served := f.catalog.KindAt(pass, address.Workspace, address.Resource)
	if object == nil || !served {
		return nil
	}
	p, err := f.consider(pass, kind, object)
	if err != nil {
		return err
	}
	for placement, plan := range f.plansIn.List(pass, namespaceOf(address.Key)) {
		if plan.selects(p.object, p.labels) {
			f.picks.Put(pass, pickKey{placement, address}, p)
		}
	}
	return nil
}

// consider returns the pick that any Placement would make of an object.
func (f *Feature) consider(pass *reconcile.Pass, kind catalog.Kind, object *store.Object) (pick, error) {
	meta, err := object.Meta()
	if err != nil {
		return pick{}, err
	}
	candidate := selection.Candidate{
		Kind: kind.GroupKind(), Object: meta, Workspace: f.clusterID(pass, object.Key.Workspace), Computed: object.Computed(),
	}
	switch kind.GroupKind().String() {
	case "Secret":
		if secret, ok := f.secrets.Get(pass, object.Key); ok {
			candidate.SecretType, candidate.MemberToken = secret.Type, f.tokenUsers.Has(pass, object.Key)
		}
	case "Endpoints":
		service, ok := f.services.Get(pass, object.Key)
		candidate.Selected = ok && len(service.Spec.Selector) > 0
	}
	return pick{
		object:    idOf(kind, object.Key),
		kind:      member.Kind{GroupVersionKind: kind.GroupVersionKind, Resource: kind.Resource.Name},
		labels:    meta.GetLabels(),
		created:   meta.GetCreationTimestamp().Time,
		exclusion: selection.Exclude(candidate),
	}, nil
}

func idOf(kind catalog.Kind, key store.Key) delivery.ObjectID {
	return delivery.ObjectID{GroupKind: kind.GroupKind(), Namespace: key.Namespace, Name: key.Name}
}

// clusterID returns the ID that a workspace has when it is joined as a member.
func (f *Feature) clusterID(pass *reconcile.Pass, workspace string) string {
	if system, ok := f.namespaces.Get(pass, store.Key{Workspace: workspace, Name: metav1.NamespaceSystem}); ok {
		return string(system.UID)
	}
	return ""
}

func (f *Feature) deriveContent(pass *reconcile.Pass, address reconcile.Address) error {
	stored := pass.Object(address.Resource, address.Key)
	if stored == nil {
		return nil
	}
	object, err := stored.Unstructured()
	if err != nil {
		return err
	}
	var c content
	if err = f.applyDefinition(pass, address, object); err == nil {
		c.manifest, err = f.maker.Make(object, f.delivery.Owner(address.Workspace), f.clusterID(pass, address.Workspace))
	}
	if err != nil {
		c.problem = err.Error()
	}
	f.contents.Put(pass, address, c)
	return nil
}

// applyDefinition puts a custom resource in the version in which it is sent, and names its definition.
func (f *Feature) applyDefinition(pass *reconcile.Pass, address reconcile.Address, object *unstructured.Unstructured) error {
	if address.Resource.Identity != catalog.DefinedIdentity {
		return nil
	}
	definition, defined := f.catalog.Definition(pass, address.Workspace, address.Resource.GroupResource())
	if !defined {
		return errors.New("its definition is gone")
	}
	kind, _ := catalog.KindOf(definition, catalog.DefinedIdentity)
	if stored := object.GroupVersionKind().Version; stored != kind.Version && definition.Spec.Conversion.Strategy != apiextensionsv1.NoneConverter {
		return fmt.Errorf("it is stored as %s and would be sent as %s; make that the storage version and write the object again", stored, kind.Version)
	}
	object.SetGroupVersionKind(kind.GroupVersionKind)
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{delivery.DefinitionAnnotation: string(definition.UID)}))
	return nil
}

func (f *Feature) deriveWants(pass *reconcile.Pass, key pickKey) error {
	p, picked := f.picks.Get(pass, key)
	plan, _ := f.plans.Get(pass, key.placement)
	c, made := f.contents.Get(pass, key.object)
	if !picked || !made || !p.travels() {
		return nil
	}
	for _, target := range plan.targets {
		cluster := store.Key{Workspace: key.placement.Workspace, Name: target.cluster}
		f.delivery.Wants.Put(pass,
			delivery.WantKey{Copy: delivery.Copy{Cluster: cluster, Object: p.object}, Source: plan.uid},
			delivery.Want{Kind: p.kind, Manifest: c.manifest, Problem: c.problem, Since: later(target.since, p.created).UTC()})
	}
	return nil
}
