package console

import (
	"cmp"
	"slices"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/view"
)

const exportsPerPage = 20

// bindingRow is a binding, as its consumer or its provider sees it.
type bindingRow struct {
	Name, Href, Export, Accepted, Note string
	Resources, Open                    []string
	Badge                              badge
}

func bindingRowOf(binding *apisv1alpha2.APIBinding) bindingRow {
	row := bindingRow{Name: binding.Name, Export: binding.Spec.Reference.Export.String(), Accepted: view.AcceptedClaims(binding), Resources: view.BoundResources(binding)}
	row.Badge, row.Note = standingBadge(view.Standing(binding.Status.Conditions, "Bound"), "Bound")
	for _, claim := range view.OpenClaims(binding) {
		row.Open = append(row.Open, claim.GroupResource().String())
	}
	return row
}

func compareBindings(a, b bindingRow) int {
	return cmp.Or(cmp.Compare(b.Badge.Tone, a.Badge.Tone), cmp.Compare(len(b.Open), len(a.Open)), cmp.Compare(a.Name, b.Name))
}

type exportRow struct {
	Name, Href, Note  string
	Resources, Claims []string
	Badge             badge
}

func exportRowOf(at place, export *apisv1alpha2.APIExport) exportRow {
	row := exportRow{Name: export.Name, Href: at.Page("apis", export.Name), Resources: view.ExportedResources(export)}
	row.Badge, row.Note = standingBadge(view.Standing(export.Status.Conditions, "Served"), "Served")
	for _, claim := range export.Spec.PermissionClaims {
		row.Claims = append(row.Claims, claim.GroupResource().String())
	}
	return row
}

type apiList struct {
	Exports                         []exportRow
	Bindings                        []bindingRow
	ExportPager, BindingPager       pager
	ExportsProblem, BindingsProblem string
}

func apisPage(v *visit) (any, error) {
	v.title = "APIs"
	exports, exportsErr := list[apisv1alpha2.APIExport](v, v.api, apisv1alpha2.APIExports)
	bindings, bindingsErr := list[apisv1alpha2.APIBinding](v, v.api, apisv1alpha2.APIBindings)
	if exportsErr != nil && bindingsErr != nil {
		return nil, exportsErr
	}
	page := apiList{ExportsProblem: problem(exportsErr), BindingsProblem: problem(bindingsErr)}
	for i := range exports {
		page.Exports = append(page.Exports, exportRowOf(v.at, &exports[i]))
	}
	for i := range bindings {
		row := bindingRowOf(&bindings[i])
		row.Href = v.at.object(apisv1alpha2.APIBindings, "", row.Name)
		page.Bindings = append(page.Bindings, row)
	}
	slices.SortStableFunc(page.Exports, func(a, b exportRow) int { return cmp.Compare(b.Badge.Tone, a.Badge.Tone) })
	slices.SortFunc(page.Bindings, compareBindings)
	page.Exports, page.ExportPager = paged(v, "page", "export", exportsPerPage, page.Exports)
	page.Bindings, page.BindingPager = paged(v, "bindings", "binding", linesPerPage, page.Bindings)
	return page, nil
}

type claimRow struct {
	apisv1alpha2.ExportedClaim
	Accepted int
}

type exportView struct {
	exportRow
	YAML      string
	Claimed   []claimRow
	Search    search
	Total     int
	Consumers []bindingRow
	Pager     pager
	// Problem says why the consumers are unknown.
	Problem string
}

func exportPage(v *visit) (any, error) {
	name := v.request.PathValue("name")
	v.title = "Export " + name
	export, err := ask[apisv1alpha2.APIExport](v, v.api, call{path: resourcePath(apisv1alpha2.APIExports, "", name)})
	if err != nil {
		return nil, err
	}
	consumers := v.api
	consumers.base = []string{"services", "apiexport", export.Annotations[corev1alpha1.ClusterAnnotation], name, "clusters", "*"}
	bindings, err := list[apisv1alpha2.APIBinding](v, consumers, apisv1alpha2.APIBindings)
	page := exportView{
		exportRow: exportRowOf(v.at, &export), YAML: v.at.object(apisv1alpha2.APIExports, "", name),
		Search: v.search("q"), Problem: problem(err),
	}
	for _, claim := range export.Spec.PermissionClaims {
		page.Claimed = append(page.Claimed, claimRow{ExportedClaim: claim})
	}
	for i := range bindings {
		if view.Binds(&bindings[i], &export) {
			page.addConsumer(&bindings[i])
		}
	}
	slices.SortFunc(page.Consumers, compareBindings)
	page.Consumers, page.Pager = paged(v, "page", "consumer", linesPerPage, page.Consumers)
	return page, nil
}

func (page *exportView) addConsumer(binding *apisv1alpha2.APIBinding) {
	page.Total++
	open := view.OpenClaims(binding)
	for i, claim := range page.Claimed {
		same := func(other apisv1alpha2.ExportedClaim) bool { return other.ClaimedResource == claim.ClaimedResource }
		if slices.ContainsFunc(binding.Status.ExportPermissionClaims, same) && !slices.ContainsFunc(open, same) {
			page.Claimed[i].Accepted++
		}
	}
	if row := bindingRowOf(binding); page.Search.finds(binding.Annotations[corev1alpha1.PathAnnotation]) {
		row.Name = binding.Annotations[corev1alpha1.PathAnnotation]
		page.Consumers = append(page.Consumers, row)
	}
}
