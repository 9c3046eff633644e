package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
)

// Member is one stand-in for an API server.
type Member struct {
	id                              types.UID
	writes, applied, reads, watches atomic.Int64
	hang                            atomic.Pointer[hang]

	mu sync.Mutex
	// log has every version of every object. The one at index i has the resourceVersion firstVersion+i.
	log    []*version
	latest map[address]*version
	// grown is closed and replaced when the log grows.
	grown chan struct{}
}

// firstVersion is above the 1 that the hub gives to create an object.
const firstVersion = 2

type address struct{ resource, namespace, name string }

func addressOf(r *http.Request) address {
	return address{r.PathValue("resource"), r.PathValue("namespace"), r.PathValue("name")}
}

// version is one state of an object.
type version struct {
	address
	uid             types.UID
	created         metav1.Time
	resourceVersion string
	labels          map[string]string
	isFirst         bool
	encoded         []byte
}

type object interface {
	runtime.Object
	metav1.Object
}

func newMember() *Member {
	return &Member{id: uuid.NewUUID(), latest: map[address]*version{}, grown: make(chan struct{})}
}

type hang struct {
	writesOnly bool
	ended      chan struct{}
}

// Hang leaves new requests unanswered until end is called. With writesOnly the member still looks healthy, as one
// does behind a webhook that hangs.
func (m *Member) Hang(writesOnly bool) (end func()) {
	h := &hang{writesOnly, make(chan struct{})}
	m.hang.Store(h)
	return func() { close(h.ended) }
}

// answers waits out a hang, and reports whether the client still waits.
func (m *Member) answers(r *http.Request) bool {
	if r.Method != http.MethodGet {
		m.writes.Add(1)
	}
	if h := m.hang.Load(); h != nil && (r.Method != http.MethodGet || !h.writesOnly) {
		select {
		case <-h.ended:
		case <-r.Context().Done():
			return false
		}
	}
	return true
}

func (m *Member) version(w http.ResponseWriter, _ *http.Request) {
	answerJSON(w, http.StatusOK, map[string]string{"gitVersion": "v1.37.0"})
}

func (m *Member) refuse(w http.ResponseWriter, r *http.Request) {
	fail(w, apierrors.NewBadRequest(fmt.Sprintf("a stand-in does not serve %s %s", r.Method, r.URL.Path)))
}

func (m *Member) get(w http.ResponseWriter, r *http.Request) {
	at := addressOf(r)
	if at == (address{resource: "namespaces", name: metav1.NamespaceSystem}) {
		answerJSON(w, http.StatusOK, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: at.name, UID: m.id}})
		return
	}
	m.reads.Add(1)
	m.mu.Lock()
	found := m.latest[at]
	m.mu.Unlock()
	if found == nil {
		fail(w, apierrors.NewNotFound(corev1.Resource(at.resource), at.name))
		return
	}
	answer(w, found.encoded)
}

// apply replaces an object, all of whose fields are then the applier's.
func (m *Member) apply(w http.ResponseWriter, r *http.Request) {
	applied, err := readApplied(r)
	if err != nil {
		fail(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	stored, refusal := m.store(addressOf(r), applied)
	if refusal != nil {
		fail(w, refusal)
		return
	}
	if stored.resource == "configmaps" {
		m.applied.Add(1)
	}
	answer(w, stored.encoded)
}

func readApplied(r *http.Request) (object, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	var content map[string]any
	if err := json.Unmarshal(body, &content); err != nil {
		return nil, err
	}
	empty, err := scheme.Scheme.New(corev1.SchemeGroupVersion.WithKind(kinds[r.PathValue("resource")]))
	if err != nil {
		return nil, err
	}
	applied := empty.(object)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, applied); err != nil {
		return nil, err
	}
	fields, err := json.Marshal(fieldsOf(content))
	applied.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: r.URL.Query().Get("fieldManager"), Operation: metav1.ManagedFieldsOperationApply, APIVersion: "v1",
		Time: new(metav1.Now()), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(fields)),
	}})
	return applied, err
}

// fieldsOf returns the FieldsV1 of a value that holds no list.
func fieldsOf(value any) map[string]any {
	fields := map[string]any{}
	children, _ := value.(map[string]any)
	for name, child := range children {
		switch name {
		case "apiVersion", "kind", "name", "namespace", "uid", "resourceVersion":
		default:
			fields["f:"+name] = fieldsOf(child)
		}
	}
	return fields
}

func (m *Member) store(at address, applied object) (*version, *apierrors.StatusError) {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := &version{address: at, labels: applied.GetLabels(), resourceVersion: strconv.Itoa(firstVersion + len(m.log))}
	switch old, expected := m.latest[at], applied.GetResourceVersion(); {
	case at.namespace != "" && m.latest[address{resource: "namespaces", name: at.namespace}] == nil:
		return nil, apierrors.NewNotFound(corev1.Resource("namespaces"), at.namespace)
	case old == nil:
		next.uid, next.created, next.isFirst = uuid.NewUUID(), metav1.Now(), true
	case expected != "" && expected != old.resourceVersion:
		return nil, apierrors.NewConflict(corev1.Resource(at.resource), at.name, errors.New("it has another version"))
	default:
		next.uid, next.created = old.uid, old.created
	}
	applied.SetUID(next.uid)
	applied.SetCreationTimestamp(next.created)
	applied.SetResourceVersion(next.resourceVersion)
	var err error
	if next.encoded, err = runtime.Encode(codec, applied); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	m.log, m.latest[at] = append(m.log, next), next
	close(m.grown)
	m.grown = make(chan struct{})
	return next, nil
}
