package placements

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

func (v *view) why() (report.Explanation, error) {
	kind, err := selection.FindKind(v.query.Get(report.KindParameter), v.catalog.Kinds(v.pass, v.workspace))
	if err != nil {
		return report.Explanation{}, apierrors.NewBadRequest(err.Error())
	}
	key, err := v.locate(kind, v.query.Get(report.NamespaceParameter), v.query.Get(report.NameParameter))
	if err != nil {
		return report.Explanation{}, err
	}
	t := trace{object: idOf(kind, key)}
	home := t.object.Home()
	if err := cmp.Or(v.check(kind.Resource.GroupResource(), home, key.Name), v.check(resourceOf(home).GroupResource(), home, "")); err != nil {
		return report.Explanation{}, err
	}
	t.leftovers = slices.DeleteFunc(v.delivery.Leftovers(v.pass, v.workspace, t.object.Home()), func(l delivery.Leftover) bool {
		return l.Copy.Object != t.object
	})
	t.leftovers = append(t.leftovers, v.keptByRevisions(v.pass, reconcile.Address{Resource: kind.Resource, Key: key}, t.object)...)
	if object := v.pass.Object(kind.Resource, key); object != nil {
		err = v.trace(&t, kind, object)
	} else if len(t.leftovers) == 0 {
		err = v.missing(kind, key)
	}
	return t.explain(), err
}

// locate returns the key of the object that is asked about. Without a namespace, that is the one in
// default or else the only one that the user may see, in the workspace or left on a member.
func (v *view) locate(kind catalog.Kind, namespace, name string) (store.Key, error) {
	if name == "" {
		return store.Key{}, apierrors.NewBadRequest("the object's name is missing")
	}
	key := store.Key{Workspace: v.workspace, Name: name}
	if !kind.Namespaced {
		return key, nil
	}
	key.Namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	if namespace != "" {
		return key, nil
	}
	var found []string
	for _, id := range v.known(kind, "") {
		if id.Name == name && v.check(kind.Resource.GroupResource(), id.Namespace, name) == nil {
			found = append(found, id.Namespace)
		}
	}
	slices.Sort(found)
	switch found = slices.Compact(found); {
	case len(found) == 1:
		key.Namespace = found[0]
	case len(found) > 1 && !slices.Contains(found, metav1.NamespaceDefault):
		return key, apierrors.NewBadRequest(fmt.Sprintf("namespaces %s each have a %s named %q; choose one with -n", strings.Join(found, ", "), kind.Kind, name))
	}
	return key, nil
}

// known returns the objects of a kind in a namespace, or in all, with those that are only left on members.
func (v *view) known(kind catalog.Kind, namespace string) []delivery.ObjectID {
	var ids []delivery.ObjectID
	for _, key := range v.pass.Keys(kind.Resource, v.workspace, namespace) {
		ids = append(ids, idOf(kind, key))
	}
	for _, leftover := range v.delivery.Leftovers(v.pass, v.workspace, namespace) {
		if leftover.Copy.Object.GroupKind == kind.GroupKind() {
			ids = append(ids, leftover.Copy.Object)
		}
	}
	return ids
}

func (v *view) missing(kind catalog.Kind, key store.Key) error {
	namespace, where := v.query.Get(report.NamespaceParameter), "this workspace"
	if namespace != "" && kind.Namespaced {
		where = "namespace " + namespace
	} else {
		namespace = ""
	}
	var names []string
	if v.check(kind.Resource.GroupResource(), namespace, "") == nil {
		for _, id := range v.known(kind, namespace) {
			names = append(names, id.Name)
		}
	}
	return notFound(fmt.Sprintf("%s %q was not found in %s%s", strings.ToLower(kind.Kind), key.Name, where, selection.Suggest(key.Name, names)))
}

// trace fills in what the workspace's Placements and clusters have made of an object that exists.
func (v *view) trace(t *trace, kind catalog.Kind, object *store.Object) error {
	t.exists = true
	p, _, err := v.consider(v.pass, kind, object)
	if err != nil {
		return err
	}
	if !t.object.IsNamespace() {
		t.exclusion = p.exclusion.Why
	}
	if t.exclusion != "" {
		return nil
	}
	if v.check(fleetv1.ClusterResource.GroupResource(), "", "") == nil {
		t.joined = v.clusters.List(v.pass, v.workspace, "")
	}
	address := reconcile.Address{Resource: object.Resource, Key: object.Key}
	for _, placed := range v.placementsIn(v.pass, v.workspace, t.object.Home()) {
		key := keyOf(v.workspace, placed.Placement)
		plan, planned := v.plans.Get(v.pass, key)
		if !planned || placed.whole == nil && t.object.Home() == "" {
			continue
		}
		traced := tracedPlacement{choice: v.choiceOf(v.pass, v.workspace, placed), survey: v.survey(v.pass, key, plan, everyCopy)}
		traced.pick, traced.selects = v.picks.Get(v.pass, pickKey{key, address})
		if traced.hidden = !v.maySee(placed, ""); traced.hidden && !traced.selects {
			continue
		}
		traced.decision, _ = v.decide(v.pass, traced.choice)
		c, _ := v.contents.Get(v.pass, address)
		traced.allotment = v.allotmentOf(v.pass, plan, address, traced.pick, c)
		for need := range v.needsOf.List(v.pass, address) {
			if need.placement == key {
				traced.neededBy = append(traced.neededBy, need.by.String())
			}
		}
		t.placements = append(t.placements, traced)
	}
	return nil
}
