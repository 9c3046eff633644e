package placements

import (
	"cmp"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// unplaced returns a note for each object that belongs with a ClusterPlacement's, and that no placement sends.
func (f *Feature) unplaced(pass *reconcile.Pass, workspace string, picks map[pickKey]pick) []report.Finding {
	reasons := map[delivery.ObjectID]string{}
	relate := func(object delivery.ObjectID, why string) { reasons[object] = min(cmp.Or(reasons[object], why), why) }
	accounts := map[delivery.ObjectID]bool{}
	for key, p := range picks {
		c, _ := f.contents.Get(pass, key.object)
		if c.manifest == nil || !p.travels() {
			continue
		}
		for _, object := range selection.Related(p.object.GroupKind, c.manifest.Body) {
			relate(object, p.object.String()+" names it")
		}
		if key.object.Resource.Identity == catalog.DefinedIdentity {
			definition := delivery.ObjectID{Name: key.object.Resource.GroupResource().String()}
			definition.Group, definition.Kind = catalog.Definitions.Group, "CustomResourceDefinition"
			relate(definition, "it defines "+p.object.String())
		}
		if p.object.GroupKind.String() == "ServiceAccount" {
			accounts[p.object] = true
		}
	}
	if len(accounts) > 0 {
		f.eachBinding(pass, workspace, func(binding, subject delivery.ObjectID) {
			if accounts[subject] {
				relate(binding, "it gives rights to "+subject.String())
			}
		})
	}
	maps.DeleteFunc(reasons, func(object delivery.ObjectID, _ string) bool { return !f.isLeftBehind(pass, workspace, object) })
	var found []report.Finding
	for object, why := range reasons {
		found = append(found, report.Finding{Level: report.Note, Reason: reasonUnplaced, Object: object.String(), Message: "is not placed, though " + why})
	}
	slices.SortFunc(found, func(a, b report.Finding) int { return cmp.Compare(a.Text(), b.Text()) })
	return found
}

// reasonUnplaced marks the notes of unplaced, which a condition repeats.
const reasonUnplaced = "Unplaced"

// eachBinding calls visit with every binding of a workspace and each account that it names.
func (f *Feature) eachBinding(pass *reconcile.Pass, workspace string, visit func(binding, subject delivery.ObjectID)) {
	for _, resource := range []string{"rolebindings", "clusterrolebindings"} {
		for _, stored := range pass.Objects(store.ResourceOf(rbacv1.Resource(resource)), workspace, "") {
			if stored.Computed() {
				continue
			}
			if binding, err := stored.Unstructured(); err == nil {
				for _, subject := range selection.Related(binding.GroupVersionKind().GroupKind(), binding.Object) {
					visit(idOfObject(binding), subject)
				}
			}
		}
	}
}

// isLeftBehind reports whether an object is in the workspace, could travel, and does not.
func (f *Feature) isLeftBehind(pass *reconcile.Pass, workspace string, object delivery.ObjectID) bool {
	address, served := f.addressOf(pass, workspace, object)
	if !served || f.travelling.Has(pass, address) {
		return false
	}
	stored := pass.Object(address.Resource, address.Key)
	if stored == nil {
		return false
	}
	kind, _ := f.catalog.KindAt(pass, workspace, address.Resource)
	p, _, err := f.consider(pass, kind, stored)
	return err == nil && p.travels()
}
