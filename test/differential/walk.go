package differential

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// ownLabel is on every object that a walk makes.
const ownLabel = "walk"

// walk makes random requests for one kind. They use a handful of names, so that they often meet an
// object that exists, and often one that does not.
type walk struct {
	pair      *Pair
	kind      Kind
	namespace string
	dice      *rand.Rand
	// version is the apiVersion of the current step.
	version string
}

// Walk takes steps with a kind in a new namespace. Each step is a few requests, and a seed decides them all.
func (p *Pair) Walk(kind Kind, namespace string, seed uint64, steps int) {
	p.Send(Request{Method: http.MethodPost, Path: "/api/v1/namespaces", Body: fmt.Appendf(nil, `{"metadata": {"name": %q}}`, namespace)})
	for resource, object := range kind.Needs {
		p.Send(Request{Method: http.MethodPost, Path: path.Join("/api/v1/namespaces", namespace, resource), Body: object})
	}
	w := &walk{pair: p, kind: kind, namespace: namespace, dice: rand.New(rand.NewPCG(seed, uint64(len(kind.Object))))}
	for range steps {
		w.version = pick(w, kind.Versions...)
		pick(w, w.write, w.write, w.write, w.write, w.write, w.write, w.write, w.write, w.get, w.list, w.page, w.replay, w.sweep)()
	}
}

func pick[T any](w *walk, choices ...T) T {
	return choices[w.dice.IntN(len(choices))]
}

// sometimes returns a query that has each parameter one time in four, with one of its values.
// A parameter is written as "name=value|value".
func (w *walk) sometimes(parameters ...string) url.Values {
	query := url.Values{}
	for _, parameter := range parameters {
		if name, values, _ := strings.Cut(parameter, "="); w.dice.IntN(4) == 0 {
			query.Set(name, pick(w, strings.Split(values, "|")...))
		}
	}
	return query
}

func (w *walk) name() string {
	return pick(w, "a", "b", "c", "d", "e")
}

// path returns the URL of the collection, or of something in it.
func (w *walk) path(within ...string) string {
	prefix := "/api/" + w.version
	if strings.Contains(w.version, "/") {
		prefix = "/apis/" + w.version
	}
	if !w.kind.ClusterScoped {
		prefix += "/namespaces/" + w.namespace
	}
	return path.Join(prefix, w.kind.Resource, path.Join(within...))
}

// subresource returns one of the kind's, or more often none.
func (w *walk) subresource() string {
	return pick(w, append([]string{"", "", ""}, w.kind.Subresources...)...)
}

// edit returns a merge patch for an object or for its subresource.
func (w *walk) edit(subresource string) string {
	switch {
	case subresource == "scale":
		return pick(w, scaleEdits...)
	case w.dice.IntN(3) == 0:
		return pick(w, commonEdits...)
	}
	return string(pick(w, w.kind.Edits...))
}

// object returns the kind's object with a name and some edits.
func (w *walk) object(name string, edits int) []byte {
	object := Merge(w.kind.Object, fmt.Sprintf(`{"apiVersion": %q, "metadata": {"name": %q, "labels": {%q: "yes"}}}`, w.version, name, ownLabel))
	for range edits {
		object = Merge(object, w.edit(""))
	}
	return object
}
