package console

import (
	"cmp"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	consolev1 "github.com/atoll-dev/atoll/api/console/v1"
)

// These stand in an address for what is empty in the API.
const (
	noNamespace = "-"
	coreGroup   = "core"
)

// place is a workspace's path. Its methods return the addresses of its pages.
type place string

// link is a text with an address, which may be empty.
type link struct{ Text, Href string }

// Page returns the address of these segments.
func (p place) Page(segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return consolev1.Path + "w/" + url.PathEscape(string(p)) + "/" + strings.Join(escaped, "/")
}

// Fleet is the workspace's first page.
func (p place) Fleet() string { return p.Page() }

// Trail leads from the top of the tree to the workspace.
func (p place) Trail() []link {
	var trail []link
	names := strings.Split(string(p), ":")
	for i, name := range names {
		trail = append(trail, link{name, subtree(strings.Join(names[:i+1], ":"))})
	}
	return trail
}

func subtree(path string) string { return consolev1.Path + "?" + url.Values{"under": {path}}.Encode() }

func (p place) placement(namespace, name string) string {
	return p.Page("placements", cmp.Or(namespace, noNamespace), name)
}

func (p place) cell(namespace, name, cluster string) string {
	return p.placement(namespace, name) + "/" + url.PathEscape(cluster)
}

func (p place) rollout(namespace, name string) string {
	return p.Page("rollouts", cmp.Or(namespace, noNamespace), name)
}

func (p place) objects(resource schema.GroupVersionResource) string {
	return p.Page("objects", cmp.Or(resource.Group, coreGroup), resource.Version, resource.Resource)
}

func (p place) object(resource schema.GroupVersionResource, namespace, name string) string {
	return p.objects(resource) + "/" + url.PathEscape(cmp.Or(namespace, noNamespace)) + "/" + url.PathEscape(name)
}

// with returns the page's own address with one parameter changed, or removed if the value is empty.
func (v *visit) with(parameter, value string) string {
	query := maps.Clone(v.query)
	if query.Set(parameter, value); value == "" {
		query.Del(parameter)
	}
	return strings.TrimSuffix(v.request.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// pager says which part of a list is shown. First and Last count from 1.
type pager struct {
	Noun               string
	First, Last, Total int
	Previous, Next     string
}

// paged returns the part of a list that a parameter asks for. A page past the end is the last.
func paged[T any](v *visit, parameter, noun string, size int, all []T) ([]T, pager) {
	pages := max(1, (len(all)+size-1)/size)
	asked, _ := strconv.Atoi(v.query.Get(parameter))
	at := min(max(asked, 1), pages)
	p := pager{Noun: noun, First: (at-1)*size + 1, Last: min(at*size, len(all)), Total: len(all)}
	if at > 1 {
		p.Previous = v.with(parameter, strconv.Itoa(at-1))
	}
	if at < pages {
		p.Next = v.with(parameter, strconv.Itoa(at+1))
	}
	return all[p.First-1 : p.Last], p
}

// first returns the start of a list, and how much is left out.
func first[T any](all []T, most int) ([]T, int) {
	return all[:min(len(all), most)], max(0, len(all)-most)
}
