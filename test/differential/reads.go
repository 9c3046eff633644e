package differential

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
)

const (
	asTable        = "application/json;as=Table;g=meta.k8s.io;v=v1"
	asMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	asMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

func (w *walk) get() {
	w.pair.Send(Request{Method: http.MethodGet, Path: w.path(w.name(), w.subresource()), Accept: pick(w, "", "", asTable, asMetadata, "text/plain")})
}

func (w *walk) list() {
	fields := append([]string{"metadata.name=a", "metadata.name!=b", "metadata.namespace=" + w.namespace, "no.such=field"}, w.kind.Selectors...)
	query := w.selecting(pick(w, "", "", "tier", "tier=web", "tier notin (db)", "tier in ("))
	query.Set("fieldSelector", pick(w, "", pick(w, fields...), pick(w, fields...)))
	maps.Copy(query, pick(w, nil, nil, nil, nil, nil, url.Values{"continue": {"garbled"}}, url.Values{"resourceVersionMatch": {"Exact"}}))
	w.pair.Send(Request{Method: http.MethodGet, Path: w.path(), Query: query, Accept: pick(w, "", "", asTable, asMetadataList)})
}

// selecting returns a query with a label selector, which may be empty.
func (w *walk) selecting(selector string) url.Values {
	if w.kind.HasDefaults {
		selector = strings.Trim(ownLabel+","+selector, ",")
	}
	return url.Values{"labelSelector": {selector}}
}

// page lists in pages, with a write after each. Later pages must not show those.
func (w *walk) page() {
	if w.kind.HasDefaults {
		// Objects that the selector hides still decide whether there is another page.
		return
	}
	query := url.Values{"limit": {pick(w, "1", "2")}}
	page := w.pair.Send(Request{Method: http.MethodGet, Path: w.path(), Query: query})
	for metadataOf(page[0].Body).Continue != "" {
		w.write()
		page = w.pair.Follow(page, func(a Answer) Request {
			return Request{Method: http.MethodGet, Path: w.path(), Query: with(query, "continue", metadataOf(a.Body).Continue)}
		})
	}
}

// replay lists, writes, and then asks for the list as it was, for the changes since, and for the list
// as a watch. The creation of one more object shows where the changes end.
func (w *walk) replay() {
	const last = "last"
	query := w.selecting(pick(w, "", "tier!=web"))
	before := w.pair.Send(Request{Method: http.MethodGet, Path: w.path(), Query: query})
	for range 6 {
		w.write()
	}
	created := w.pair.Send(Request{Method: http.MethodPost, Path: w.path(), Body: w.object(last, 0)})
	from := func(a Answer) url.Values { return with(query, "resourceVersion", metadataOf(a.Body).ResourceVersion) }
	w.pair.Follow(before, func(a Answer) Request {
		return Request{Method: http.MethodGet, Path: w.path(), Query: with(from(a), "resourceVersionMatch", "Exact")}
	})
	w.pair.Follow(before, func(a Answer) Request {
		return Request{Method: http.MethodGet, Path: w.path(), Query: with(from(a), "watch", "true"), Until: last}
	})
	w.pair.Follow(created, func(a Answer) Request {
		initial := url.Values{"watch": {"true"}, "sendInitialEvents": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersionMatch": {"NotOlderThan"}}
		maps.Copy(initial, from(a))
		return Request{Method: http.MethodGet, Path: w.path(), Query: initial}
	})
	w.pair.Send(Request{Method: http.MethodDelete, Path: w.path(last), Body: []byte(`{"propagationPolicy": "Background"}`)})
}

// with returns a copy of a query that has one more parameter.
func with(query url.Values, name, value string) url.Values {
	query = maps.Clone(query)
	query.Set(name, value)
	return query
}
