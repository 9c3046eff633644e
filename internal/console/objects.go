package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
)

const (
	objectsPerPage = 100
	kindsPerPage   = 200
	acceptTable    = "application/json;as=Table;v=v1;g=meta.k8s.io"
)

type kindGroup struct {
	Name  string
	Stale bool
	Kinds []link
}

type kindList struct {
	Search search
	Groups []kindGroup
	Pager  pager
}

func kindsPage(v *visit) (any, error) {
	v.title = "Objects"
	page := kindList{Search: v.search("q")}
	var all []kindGroup
	for _, root := range []string{"api", "apis"} {
		found, err := ask[discoveryv2.APIGroupDiscoveryList](v, v.api, call{path: []string{root}, accept: discovery.AcceptV2})
		if err != nil {
			return nil, err
		}
		for _, group := range found.Items {
			all = append(all, page.kindsOf(v.at, group)...)
		}
	}
	all, page.Pager = paged(v, "page", "kind", kindsPerPage, all)
	for _, one := range all {
		if last := len(page.Groups) - 1; last >= 0 && page.Groups[last].Name == one.Name {
			page.Groups[last].Kinds = append(page.Groups[last].Kinds, one.Kinds...)
		} else {
			page.Groups = append(page.Groups, one)
		}
	}
	return page, nil
}

// kindsOf returns an entry for each kind of a group that can be listed, in the version that the hub prefers.
func (page kindList) kindsOf(at place, group discoveryv2.APIGroupDiscovery) (kinds []kindGroup) {
	name, seen := cmp.Or(group.Name, coreGroup), map[string]bool{}
	for _, version := range group.Versions {
		if version.Freshness == discoveryv2.DiscoveryFreshnessStale && page.Search.finds(name) {
			return []kindGroup{{Name: name, Stale: true}}
		}
		for _, r := range version.Resources {
			if !seen[r.Resource] && r.ResponseKind != nil && slices.Contains(r.Verbs, "list") && page.Search.finds(append(r.ShortNames, r.Resource, r.ResponseKind.Kind, name)...) {
				seen[r.Resource] = true
				href := at.objects(schema.GroupVersionResource{Group: group.Name, Version: version.Version, Resource: r.Resource})
				kinds = append(kinds, kindGroup{Name: name, Kinds: []link{{r.ResponseKind.Kind, href}}})
			}
		}
	}
	return kinds
}

// resource returns the one in the page's address.
func (v *visit) resource() (schema.GroupVersionResource, error) {
	resource := schema.GroupVersionResource{Group: v.request.PathValue("group"), Version: v.request.PathValue("version"), Resource: v.request.PathValue("resource")}
	if resource.Group == coreGroup {
		resource.Group = ""
	}
	// To an API server these are verbs.
	if resource.Resource == "watch" || resource.Resource == "proxy" {
		return resource, refusal(http.StatusNotFound, "there is no resource named %q", resource.Resource)
	}
	return resource, nil
}

type objectRow struct {
	Namespace, Name, Href string
	Cells                 []string
}

type objectList struct {
	Resource, Namespace, Selector string
	Namespaced                    bool
	Columns                       []string
	Rows                          []objectRow
	Start, Next                   string
	// Problem is a refusal that another filter may cure.
	Problem string
}

func objectsPage(v *visit) (any, error) {
	resource, err := v.resource()
	if err != nil {
		return nil, err
	}
	page := objectList{Resource: resource.GroupResource().String(), Namespace: string(v.search("namespace")), Selector: string(v.search("selector"))}
	v.title = page.Resource
	table, err := ask[metav1.Table](v, v.api, call{
		path: resourcePath(resource, page.Namespace, ""), accept: acceptTable,
		query: url.Values{"limit": {strconv.Itoa(objectsPerPage)}, "labelSelector": {page.Selector}, "continue": {v.query.Get("continue")}},
	})
	if mayPass(err) || err != nil && codeOf(err) == http.StatusUnauthorized {
		return nil, err
	}
	if page.Problem = problem(err); v.query.Has("continue") {
		page.Start = v.with("continue", "")
	}
	if table.Continue != "" {
		page.Next = v.with("continue", table.Continue)
	}
	shown := func(i int) bool {
		return i < len(table.ColumnDefinitions) && table.ColumnDefinitions[i].Priority == 0 && !strings.EqualFold(table.ColumnDefinitions[i].Name, "name")
	}
	for i, column := range table.ColumnDefinitions {
		if shown(i) {
			page.Columns = append(page.Columns, column.Name)
		}
	}
	table.Rows, _ = first(table.Rows, objectsPerPage)
	for _, given := range table.Rows {
		var object metav1.PartialObjectMetadata
		if err := utiljson.Unmarshal(given.Object.Raw, &object); err != nil {
			return nil, fmt.Errorf("reading the list: %w", err)
		}
		row := objectRow{Namespace: object.Namespace, Name: object.Name, Href: v.at.object(resource, object.Namespace, object.Name)}
		for i, value := range given.Cells {
			if value == nil {
				value = ""
			}
			if shown(i) {
				row.Cells = append(row.Cells, fmt.Sprint(value))
			}
		}
		page.Rows, page.Namespaced = append(page.Rows, row), object.Namespace != ""
	}
	return page, nil
}
