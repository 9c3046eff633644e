package placements

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/helm"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// releases holds the Helm releases that ClusterPlacements name.
type releases struct {
	records *reconcile.Table[store.Key, release]
	// namedBy finds the ClusterPlacements that name a release.
	namedBy *reconcile.Index[store.Key, store.Key, *fleetv1.ClusterPlacement]
	// catchUps has a row for a release while some cluster has yet to run its install hooks.
	catchUps *reconcile.Table[store.Key, catchUp]
}

// release is what the current records of a release say.
type release struct {
	releaseScope
	// problem is set if a record cannot be read.
	problem string
	// hooks are the install hooks of the latest revision, from the moment that it begins. So the upgrade that mends
	// a hook need not wait for a cluster on which that has failed.
	hooks    []keptHook
	revision int
	// deployed is set from the first revision that succeeds until the uninstall.
	deployed, installing bool
}

// releaseScope tells a release's objects.
type releaseScope struct {
	key       store.Key
	objects   sets.Set[delivery.ObjectID]
	installed time.Time
	subcharts bool
}

func (s *releaseScope) holds(object delivery.ObjectID, meta metav1.Object) bool {
	return s.objects.Has(object) || helm.Owns(s.key.Namespace, s.key.Name, meta) ||
		s.subcharts && isDefinition(object) && helm.MayBeFromSubchart(meta, s.installed)
}

// livesIn reports whether the release is installed in a namespace. The scope may be nil.
func (s *releaseScope) livesIn(namespace string) bool {
	return s != nil && len(s.objects) > 0 && s.key.Namespace == namespace
}

func isDefinition(object delivery.ObjectID) bool {
	return object.GroupKind.String() == "CustomResourceDefinition.apiextensions.k8s.io"
}

func releaseKey(workspace string, r fleetv1.HelmRelease) store.Key {
	return store.Key{Workspace: workspace, Namespace: r.Namespace, Name: r.Name}
}

func (f *Feature) registerReleases(r *reconcile.Runtime) {
	f.records, f.catchUps = reconcile.NewTable[store.Key, release](r, nil), reconcile.NewTable[store.Key, catchUp](r, nil)
	f.namedBy = reconcile.NewStoredIndex(f.clusterPlacements, func(key store.Key, p *fleetv1.ClusterPlacement) []store.Key {
		if p.Spec.HelmRelease == nil {
			return nil
		}
		return []store.Key{releaseKey(key.Workspace, *p.Spec.HelmRelease)}
	})
	decided := reconcile.NewStoredIndex(f.stored, func(key store.Key, decision *fleetv1.Decision) []store.Key {
		if decision.Spec.Hooks == nil {
			return nil
		}
		return []store.Key{releaseKey(key.Workspace, decision.Spec.Hooks.HelmRelease)}
	})
	reconcile.Derive(r, "Helm releases", reconcile.WorkspaceOf, func(pass *reconcile.Pass, key store.Key) error {
		f.records.Put(pass, key, f.readRelease(pass, key))
		return nil
	}, f.namedBy, decided)
	reconcile.Derive(r, "install hooks", reconcile.WorkspaceOf, f.deriveHooks, f.records)
}

// releaseAt returns a release, whether or not it has been derived.
func (f *Feature) releaseAt(pass *reconcile.Pass, key store.Key) release {
	if r, ok := f.records.Get(pass, key); ok {
		return r
	}
	return f.readRelease(pass, key)
}

func (f *Feature) readRelease(pass *reconcile.Pass, key store.Key) release {
	var secrets []*corev1.Secret
	for _, at := range pass.Keys(f.secrets.Resource(), key.Workspace, key.Namespace) {
		if !strings.HasPrefix(at.Name, "sh.helm.release.v1."+key.Name+".v") {
			continue
		}
		if secret, ok := f.secrets.Get(pass, at); ok && helm.ReleaseOf(secret) == key.Name {
			secrets = append(secrets, secret)
		}
	}
	r := release{releaseScope: releaseScope{key: key, objects: sets.New[delivery.ObjectID]()}}
	for _, secret := range helm.Current(secrets) {
		record, err := helm.Read(secret)
		if err != nil {
			r.problem = fmt.Sprintf("secret %s/%s cannot be read as Helm's record: %v", secret.Namespace, secret.Name, err)
			continue
		}
		for _, object := range record.Objects {
			r.objects.Insert(f.locate(pass, key, object))
		}
		r.deployed = !record.Removed && (record.Completed || r.deployed && record.Installed.Equal(r.installed))
		r.installed, r.subcharts = record.Installed.UTC(), r.subcharts || record.HasSubcharts
		r.installing, r.hooks, r.revision = record.Installing, keptHooks(record), record.Revision
	}
	return r
}

// locate gives an object of a release the namespace that Helm puts it in, and returns its ID.
func (f *Feature) locate(pass *reconcile.Pass, release store.Key, object *unstructured.Unstructured) delivery.ObjectID {
	if kind, ok := f.catalog.KindNamed(pass, release.Workspace, object.GroupVersionKind().GroupKind()); ok && !kind.Namespaced {
		object.SetNamespace("")
	} else {
		object.SetNamespace(cmp.Or(object.GetNamespace(), release.Namespace))
	}
	return idOfObject(object)
}

func idOfObject(object *unstructured.Unstructured) delivery.ObjectID {
	return delivery.ObjectID{GroupKind: object.GroupVersionKind().GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (s *scope) addRelease(r release) {
	s.release = &r.releaseScope
	switch {
	case r.problem != "":
		s.mistakes = append(s.mistakes, selection.Mistake{Reason: fleetv1.ReasonInvalidRelease, Message: r.problem})
	case r.installed.IsZero():
		s.misses = append(s.misses, fmt.Sprintf("namespace %s has no Helm release %q yet", r.key.Namespace, r.key.Name))
	}
}
