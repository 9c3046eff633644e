package differential

import (
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/types"
)

// write changes one object, or tries to.
func (w *walk) write() {
	pick(w, w.create, w.create, w.create, w.createOddly, w.update, w.update, w.replace, w.patch, w.patch, w.patch, w.apply, w.apply, w.delete)()
}

func (w *walk) writeOptions() url.Values {
	return w.sometimes("dryRun=All|All|All|Partly", "fieldValidation=Strict|Strict|Warn|Ignore", "fieldManager=ann|bob")
}

func (w *walk) create() {
	w.pair.Send(Request{Method: http.MethodPost, Path: w.path(), Query: w.writeOptions(), Body: w.object(w.name(), w.dice.IntN(3))})
}

// createOddly sends what no edit can express. It stores nothing.
func (w *walk) createOddly() {
	object := w.object(w.name(), 0)
	request := pick(w,
		Request{Body: w.object("Not/A%Name", 0)},
		Request{Body: w.object("", 0)},
		Request{Body: Merge(w.object("", 0), fmt.Sprintf(`{"metadata": {"generateName": %q}}`, generatedPrefix))},
		Request{Body: Merge(object, `{"kind": "Other"}`)},
		Request{Body: Merge(object, `{"apiVersion": "other.example.com/v1"}`)},
		Request{Body: object[:len(object)/2]},
		Request{Body: object, ContentType: "text/plain"},
		Request{Body: object, ContentType: "application/yaml"},
	)
	request.Method, request.Path, request.Query = http.MethodPost, w.path(), url.Values{"dryRun": {"All"}}
	w.pair.Send(request)
}

// update reads an object and writes it back edited, at times after another write.
func (w *walk) update() {
	subresource := w.subresource()
	path, edit, options := w.path(w.name(), subresource), w.edit(subresource), w.writeOptions()
	read := w.pair.Send(Request{Method: http.MethodGet, Path: path})
	if read[0].Code != http.StatusOK {
		return
	}
	if w.dice.IntN(4) == 0 {
		w.write()
	}
	w.pair.Follow(read, func(a Answer) Request {
		return Request{Method: http.MethodPut, Path: path, Query: options, Body: Merge(a.Body, edit)}
	})
}

// replace writes an object without reading it.
func (w *walk) replace() {
	name := w.name()
	w.pair.Send(Request{Method: http.MethodPut, Path: w.path(name), Query: w.writeOptions(), Body: w.object(pick(w, name, name, name, "other"), 1)})
}

func (w *walk) patch() {
	subresource := w.subresource()
	edit := w.edit(subresource)
	request := pick(w,
		Request{ContentType: string(types.MergePatchType), Body: []byte(edit)},
		Request{ContentType: string(types.MergePatchType), Body: []byte(edit)},
		Request{ContentType: string(types.StrategicMergePatchType), Body: []byte(edit)},
		Request{ContentType: string(types.JSONPatchType), Body: asJSONPatch(edit)},
	)
	request.Method, request.Path, request.Query = http.MethodPatch, w.path(w.name(), subresource), w.writeOptions()
	w.pair.Send(request)
}

func (w *walk) apply() {
	name, subresource := w.name(), w.subresource()
	object := w.object(name, w.dice.IntN(3))
	if subresource == "scale" {
		object = Merge(fmt.Appendf(nil, `{"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": %q}}`, name), w.edit(subresource))
	}
	options := w.sometimes("dryRun=All", "force=true")
	options.Set("fieldManager", pick(w, "ann", "ann", "ann", "bob", "bob", "bob", ""))
	w.pair.Send(Request{Method: http.MethodPatch, Path: w.path(name, subresource), Query: options, ContentType: string(types.ApplyYAMLPatchType), Body: object})
}

func (w *walk) delete() {
	path := w.path(w.name())
	options := pick(w,
		`{}`,
		`{"gracePeriodSeconds": 0}`,
		`{"propagationPolicy": "Background"}`,
		`{"propagationPolicy": "Sideways"}`,
		`{"dryRun": ["All"]}`,
		// A garbage collector would finish these two in its own time.
		`{"propagationPolicy": "Foreground", "dryRun": ["All"]}`,
		`{"propagationPolicy": "Orphan", "dryRun": ["All"]}`,
		`{"preconditions": {"uid": "another"}}`,
		`{"preconditions": {"resourceVersion": "1"}}`,
	)
	w.pair.Follow(w.pair.Send(Request{Method: http.MethodGet, Path: path}), func(a Answer) Request {
		read := metadataOf(a.Body)
		guard := fmt.Appendf(nil, `{"preconditions": {"uid": %q, "resourceVersion": %q}}`, read.UID, read.ResourceVersion)
		return Request{Method: http.MethodDelete, Path: path, Body: Merge(guard, options)}
	})
}

// sweep deletes the objects of one tier.
func (w *walk) sweep() {
	options := w.sometimes("dryRun=All")
	options.Set("labelSelector", pick(w, "tier=web", "tier=db"))
	w.pair.Send(Request{Method: http.MethodDelete, Path: w.path(), Query: options})
}
