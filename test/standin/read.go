package standin

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
)

var (
	// kinds are those that are served, by resource. The hub watches events, and writes none.
	kinds = map[string]string{"namespaces": "Namespace", "configmaps": "ConfigMap", "events": "Event"}
	codec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
)

// query is what a list or a watch asks for.
type query struct {
	address
	labels       labels.Selector
	metadataOnly bool
}

func (q query) matches(v *version) bool {
	return v.resource == q.resource && (q.namespace == "" || v.namespace == q.namespace) && q.labels.Matches(labels.Set(v.labels))
}

// objectOf decodes a version, or only its metadata if that is what is asked for.
func (q query) objectOf(v *version) (runtime.Object, error) {
	decoded, err := runtime.Decode(codec, v.encoded)
	if err != nil || !q.metadataOnly {
		return decoded, err
	}
	partial := meta.AsPartialObjectMetadata(decoded.(object))
	partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	return partial, nil
}

func (m *Member) listOrWatch(w http.ResponseWriter, r *http.Request) {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	q := query{addressOf(r), selector, strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata")}
	switch {
	case err != nil || kinds[q.resource] == "":
		m.refuse(w, r)
	case r.URL.Query().Has("watch"):
		m.watches.Add(1)
		m.watch(w, r, q)
	default:
		m.reads.Add(1)
		if encoded, err := m.list(q); err != nil {
			fail(w, apierrors.NewInternalError(err))
		} else {
			answer(w, encoded)
		}
	}
}

// list returns all that matches in one page.
func (m *Member) list(q query) ([]byte, error) {
	kind := corev1.SchemeGroupVersion.WithKind(kinds[q.resource] + "List")
	list, err := scheme.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	if q.metadataOnly {
		list, kind = &metav1.PartialObjectMetadataList{}, metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList")
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	m.mu.Lock()
	defer m.mu.Unlock()
	list.(metav1.ListInterface).SetResourceVersion(strconv.Itoa(firstVersion + len(m.log) - 1))
	var items []runtime.Object
	for _, v := range m.latest {
		if q.matches(v) {
			item, err := q.objectOf(v)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	if err := meta.SetList(list, items); err != nil {
		return nil, err
	}
	return runtime.Encode(codec, list)
}

// watch sends the log from a version on, until the client leaves.
func (m *Member) watch(w http.ResponseWriter, r *http.Request, q query) {
	seen, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	next := max(0, seen+1-firstVersion)
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	for unsent := true; !unsent || http.NewResponseController(w).Flush() == nil; {
		unsent = false
		m.mu.Lock()
		log, grown := m.log, m.grown
		m.mu.Unlock()
		for ; next < len(log); next++ {
			if q.matches(log[next]) {
				if unsent = true; q.send(w, log[next]) != nil {
					return
				}
			}
		}
		if unsent {
			continue
		}
		select {
		case <-grown:
		case <-r.Context().Done():
			return
		}
	}
}

func (q query) send(w http.ResponseWriter, v *version) error {
	event := metav1.WatchEvent{Type: string(watch.Modified), Object: runtime.RawExtension{Raw: v.encoded}}
	if v.isFirst {
		event.Type = string(watch.Added)
	}
	if q.metadataOnly {
		partial, err := q.objectOf(v)
		if err != nil {
			return err
		}
		if event.Object.Raw, err = runtime.Encode(codec, partial); err != nil {
			return err
		}
	}
	frame, err := event.Marshal()
	if err == nil {
		_, err = protobuf.LengthDelimitedFramer.NewFrameWriter(w).Write(frame)
	}
	return err
}

func answer(w http.ResponseWriter, encoded []byte) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	_, _ = w.Write(encoded) // fails only if the client has left
}

func answerJSON(w http.ResponseWriter, code int, value any) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has left
}

func fail(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	answerJSON(w, int(status.Code), status)
}
