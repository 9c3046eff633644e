package placements

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/helm"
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

// pick is an object that a placement selects, or that something which it selects needs.
type pick struct {
	object    delivery.ObjectID
	kind      member.Kind
	labels    map[string]string
	created   time.Time
	exclusion selection.Exclusion
	// implied is set on a namespace that travels only for the sake of what is in it.
	implied bool
	// neededOn are the clusters, sorted, of an object that is not selected itself.
	neededOn []string
	// replicas is the path of the field that the kind's scale subresource sets, if it has one.
	replicas []string
	// hook is set on a Helm hook, and once on a Job that runs on one cluster.
	hook, once bool
}

func (p pick) travels() bool { return p.exclusion == selection.Exclusion{} }

// goesTo reports whether the object is for one of its placement's clusters.
func (p pick) goesTo(cluster string) bool {
	_, needed := slices.BinarySearch(p.neededOn, cluster)
	return needed || p.neededOn == nil
}

// needKey says that an object is needed by one that a placement sends. Its row lists the clusters.
type needKey struct {
	pickKey
	by delivery.ObjectID
	// via tells a kept hook from the workspace's object of that name.
	via string
}

// home is a namespace, as one placement uses it.
type home struct {
	placement store.Key
	namespace string
}

func homeOf(key pickKey, p pick) (home, bool) {
	return home{key.placement, p.object.Namespace}, key.placement.Namespace == ""
}

// indexPicks indexes those of the picks that travel to which value gives one.
func indexPicks[I comparable](picks *reconcile.Table[pickKey, pick], value func(pickKey, pick) (I, bool)) *reconcile.Index[I, pickKey, pick] {
	return reconcile.NewIndex(picks, func(key pickKey, p pick) []I {
		if v, ok := value(key, p); ok && p.travels() {
			return []I{v}
		}
		return nil
	})
}

func impliedNamespace(name string) pick {
	kind := member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"), Resource: "namespaces"}
	return pick{object: delivery.NamespaceID(name), kind: kind, implied: true}
}

// derivePicks puts a pick for each placement that selects or needs an object.
func (f *Feature) derivePicks(pass *reconcile.Pass, address reconcile.Address) error {
	object := pass.Object(address.Resource, address.Key)
	kind, served := f.catalog.KindAt(pass, address.Workspace, address.Resource)
	if object == nil || !served {
		return nil
	}
	p, meta, err := f.consider(pass, kind, object)
	if err != nil {
		return err
	}
	needed := map[store.Key][]string{}
	for key, clusters := range f.needsOf.List(pass, address) {
		needed[key.placement] = append(needed[key.placement], clusters...)
	}
	for _, within := range slices.Compact([]store.Key{namespaceOf(address.Key), {Workspace: address.Workspace}}) {
		for placement, s := range f.scopesIn.List(pass, within) {
			inhabited := p.object.IsNamespace() && (f.homes.Has(pass, home{placement, address.Name}) || s.release.livesIn(address.Name))
			if picked, ok := p.under(s, meta, needed[placement], inhabited); ok {
				f.picks.Put(pass, pickKey{placement, address}, picked)
			}
		}
	}
	return nil
}

// under returns the pick that a placement makes of an object, given the clusters on which it needs the
// object and, for a namespace, whether it sends anything there.
func (p pick) under(s scope, meta metav1.Object, neededOn []string, inhabited bool) (pick, bool) {
	switch selected := s.selects(p.object, meta); {
	case inhabited && (!selected || !p.travels()):
		return impliedNamespace(p.object.Name), true
	case selected:
		return p, true
	default:
		p.neededOn = slices.Compact(slices.Sorted(slices.Values(neededOn)))
		return p, len(neededOn) > 0 && p.travels()
	}
}

// consider returns the pick that any placement would make of a stored object, and its metadata.
func (f *Feature) consider(pass *reconcile.Pass, kind catalog.Kind, object *store.Object) (pick, metav1.Object, error) {
	meta, err := object.Meta()
	if err != nil {
		return pick{}, nil, err
	}
	candidate := selection.Candidate{Object: meta, Computed: object.Computed()}
	if kind.Resource == f.secrets.Resource() {
		if secret, ok := f.secrets.Get(pass, object.Key); ok {
			candidate.SecretType = secret.Type
		}
	}
	return f.pickOf(pass, kind, object.Key, candidate), meta, nil
}

// pickOf is consider for an object that need not be stored.
func (f *Feature) pickOf(pass *reconcile.Pass, kind catalog.Kind, key store.Key, candidate selection.Candidate) pick {
	candidate.Kind, candidate.Workspace = kind.GroupKind(), f.clusterID(pass, key.Workspace)
	meta := candidate.Object
	candidate.Resident = kind.Resident || meta.GetAnnotations()[catalog.ResidentAnnotation] == "true"
	p := pick{
		object:   idOf(kind, key),
		kind:     member.Kind{GroupVersionKind: kind.GroupVersionKind, Resource: kind.Resource.Name},
		labels:   meta.GetLabels(),
		created:  meta.GetCreationTimestamp().Time,
		replicas: f.replicasPath(pass, key.Workspace, kind),
		hook:     meta.GetAnnotations()[helm.HookAnnotation] != "",
	}
	var custody delivery.Custody
	switch kind.GroupKind().String() {
	case "Secret":
		var kept bool
		custody, kept = f.custodyOf(pass, key.Workspace, p.object)
		candidate.MemberToken, p.hook = f.tokenUsers.Has(pass, key), p.hook || kept
	case "Endpoints":
		service, ok := f.services.Get(pass, key)
		candidate.Selected = ok && len(service.Spec.Selector) > 0
	case "Job.batch":
		p.once = meta.GetAnnotations()[fleetv1.RunOnceAnnotation] == "true"
	}
	p.exclusion = cmp.Or(selection.Exclusion{Why: custody.Retained, Routine: custody.Routine}, selection.Exclude(candidate))
	return p
}

// custodyOf returns what the feature that looks after an object says of it, if one does.
func (f *Feature) custodyOf(pass *reconcile.Pass, workspace string, object delivery.ObjectID) (delivery.Custody, bool) {
	if object.GroupKind != (schema.GroupKind{Kind: "Secret"}) {
		return delivery.Custody{}, false
	}
	return f.delivery.Custodies.Get(pass, delivery.Subject{Workspace: workspace, Object: object})
}

func (f *Feature) replicasPath(pass *reconcile.Pass, workspace string, kind catalog.Kind) []string {
	if slices.Contains([]string{"Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController"}, kind.GroupKind().String()) {
		return []string{"spec", "replicas"}
	}
	if kind.Resource.Identity == "" {
		return nil
	}
	if definition, ok := f.catalog.Definition(pass, workspace, kind.Resource.GroupResource()); ok {
		for _, version := range definition.Spec.Versions {
			if version.Name == kind.Version && version.Subresources != nil && version.Subresources.Scale != nil {
				return strings.Split(strings.TrimPrefix(version.Subresources.Scale.SpecReplicasPath, "."), ".")
			}
		}
	}
	return nil
}

func idOf(kind catalog.Kind, key store.Key) delivery.ObjectID {
	return delivery.ObjectID{GroupKind: kind.GroupKind(), Namespace: key.Namespace, Name: key.Name}
}

// addressOf returns where an object would be stored, and false if the workspace lacks its kind.
func (f *Feature) addressOf(pass *reconcile.Pass, workspace string, object delivery.ObjectID) (reconcile.Address, bool) {
	kind, ok := f.catalog.KindNamed(pass, workspace, object.GroupKind)
	return reconcile.Address{Resource: kind.Resource, Key: store.Key{Workspace: workspace, Namespace: object.Namespace, Name: object.Name}}, ok
}

// clusterID returns the ID that a workspace has when it is joined as a member.
func (f *Feature) clusterID(pass *reconcile.Pass, workspace string) string {
	if system, ok := f.namespaces.Get(pass, store.Key{Workspace: workspace, Name: metav1.NamespaceSystem}); ok {
		return string(system.UID)
	}
	return ""
}
