package placements

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// scope is which objects a placement selects. It is apart from the plan, so that a change of clusters
// has no object looked at again.
type scope struct {
	// spans is set for a ClusterPlacement, and all for a Placement that gives no resources.
	spans, all bool
	// resources are the entries that can be followed, and one for each whole namespace.
	resources []fleetv1.ResourceSelector
	release   *releaseScope
	mistakes  []selection.Mistake
	// misses tell of the namespaces and the release that do not exist.
	misses []string
}

// selectsAnything is false if every entry of a Placement's resources is a mistake.
func (s scope) selectsAnything() bool { return s.spans || s.all || len(s.resources) > 0 }

func (s scope) selects(object delivery.ObjectID, meta metav1.Object) bool {
	return s.all || len(s.resources) > 0 && delivery.Selects(s.resources, object, meta.GetLabels()) || s.release != nil && s.release.holds(object, meta)
}

func (s scope) selectsKind(kind schema.GroupKind) bool {
	return s.all || s.release != nil || slices.ContainsFunc(s.resources, func(entry fleetv1.ResourceSelector) bool {
		return entry.Kind == delivery.AnyKind || entry.Kind == kind.Kind && *entry.APIGroup == kind.Group
	})
}

// deriveScope puts a placement's scope, and the pick of a Placement's namespace.
func (f *Feature) deriveScope(pass *reconcile.Pass, key store.Key) error {
	p, ok := f.placementAt(pass, key)
	if !ok || p.DeletionTimestamp != nil {
		return nil
	}
	s := f.scopeOf(pass, key.Workspace, p)
	f.scopes.Put(pass, key, s)
	if !s.spans && s.selectsAnything() {
		namespace := reconcile.Address{Resource: f.namespaces.Resource(), Key: store.Key{Workspace: key.Workspace, Name: key.Namespace}}
		f.picks.Put(pass, pickKey{key, namespace}, impliedNamespace(key.Namespace))
	}
	return nil
}

func (f *Feature) scopeOf(pass *reconcile.Pass, workspace string, p placement) scope {
	s := scope{spans: p.whole != nil, all: p.whole == nil && len(p.Spec.Resources) == 0}
	s.resources, s.mistakes = selection.Resources(p.Spec.Resources, f.catalog.Kinds(pass, workspace), s.spans)
	if s.spans && p.whole.Spec.Namespaces != nil {
		s.addNamespaces(*p.whole.Spec.Namespaces, f.namespaces.List(pass, workspace, ""))
	}
	if s.spans && p.whole.Spec.HelmRelease != nil {
		s.addRelease(f.releaseAt(pass, releaseKey(workspace, *p.whole.Spec.HelmRelease)))
	}
	return s
}

// addNamespaces adds whole namespaces. Those of the system are selected only by name.
func (s *scope) addNamespaces(selector fleetv1.NamespaceSelector, existing []*corev1.Namespace) {
	system := []string{metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease, fleetv1.SystemNamespace, "kcp-system"}
	var names []string
	for _, namespace := range existing {
		names = append(names, namespace.Name)
		if fleetv1.ClusterTerms(selector).Matches(namespace.Name, namespace.Labels) && (len(selector.Names) > 0 || !slices.Contains(system, namespace.Name)) {
			s.resources = append(s.resources, fleetv1.ResourceSelector{Kind: delivery.AnyKind, Namespace: namespace.Name})
		}
	}
	for _, name := range selector.Names {
		if !slices.Contains(names, name) {
			s.misses = append(s.misses, fmt.Sprintf("no namespace is named %q%s", name, selection.Suggest(name, names)))
		}
	}
}

// objectsInScope returns the sources of all objects that some placement may select: those beside a
// Placement, and all in a workspace that has a ClusterPlacement.
func (f *Feature) objectsInScope(r *reconcile.Runtime) []reconcile.Source[reconcile.Address] {
	spanned := reconcile.MapKeys(f.scopesIn, func(key store.Key) (store.Key, bool) { return key, key.Namespace == "" })
	namespaces := reconcile.NewTable[store.Key, struct{}](r, nil)
	clusterScoped := reconcile.NewTable[reconcile.Address, struct{}](r, nil)
	reconcile.Derive(r, "spanned workspaces", reconcile.WorkspaceOf, func(pass *reconcile.Pass, workspace store.Key) error {
		for _, address := range f.placeable(pass, workspace.Workspace, "", false) {
			clusterScoped.Put(pass, address, struct{}{})
			if address.Resource == f.namespaces.Resource() {
				namespaces.Put(pass, store.Key{Workspace: address.Workspace, Namespace: address.Name}, struct{}{})
			}
		}
		return nil
	}, spanned)

	// One table holds both kinds of namespace, so that each is opened once.
	open := reconcile.NewTable[store.Key, struct{}](r, nil)
	reconcile.Derive(r, "namespaces in scope", reconcile.WorkspaceOf, func(pass *reconcile.Pass, namespace store.Key) error {
		open.Put(pass, namespace, struct{}{})
		return nil
	}, namespaces, reconcile.MapKeys(f.scopesIn, func(key store.Key) (store.Key, bool) { return key, key.Namespace != "" }))
	return []reconcile.Source[reconcile.Address]{reconcile.Contents(r, "placed namespaces", open), clusterScoped}
}

// placeable returns the cluster-scoped objects of a workspace, or those in one or all of its namespaces,
// without the kinds of which nothing ever travels.
func (f *Feature) placeable(pass *reconcile.Pass, workspace, namespace string, namespaced bool) []reconcile.Address {
	var addresses []reconcile.Address
	for _, kind := range f.catalog.Kinds(pass, workspace) {
		if kind.Namespaced != namespaced || kind.Group == fleetv1.GroupName || selection.IsWorkspaceGroup(kind.Group) {
			continue
		}
		for _, key := range pass.Keys(kind.Resource, workspace, namespace) {
			addresses = append(addresses, reconcile.Address{Resource: kind.Resource, Key: key})
		}
	}
	return addresses
}
