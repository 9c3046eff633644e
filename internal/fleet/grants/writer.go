package grants

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	requestTimeout = 40 * time.Second
	fieldManager   = "atoll-grants"
)

// writer changes a member with its owner's rights.
type writer struct {
	feature    *Feature
	ctx        context.Context
	lender     store.Key
	connection *member.Connection
}

// prepare creates a namespace, or merges labels and annotations into the one that was seen.
func (w writer) prepare(live *member.Object, meta metav1.ObjectMeta) error {
	method, name := http.MethodPost, ""
	if live != nil {
		method, name = http.MethodPatch, live.Name
		meta.UID, meta.ResourceVersion = live.UID, live.ResourceVersion
	}
	body := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: meta}
	return w.write(delivery.NamespacesQuery(w.lender), method, "", name, body)
}

// put writes a fixture whole, so that nothing which others have added to it survives.
func (w writer) put(namespace string, x fixture, present bool) error {
	query := w.feature.fixturesQuery(w.lender, x.kind)
	method, name := http.MethodPost, ""
	if present {
		method, name = http.MethodPut, x.name
	}
	err := w.write(query, method, namespace, name, x.content)
	if !apierrors.IsAlreadyExists(err) && (!present || !apierrors.IsInvalid(err)) {
		return err
	}
	// Something without our labels has the name, or a binding to another role has.
	if err := w.delete(x.kind, namespace, x.name, nil); err != nil {
		return err
	}
	return w.write(query, http.MethodPost, namespace, "", x.content)
}

func (w writer) remove(namespace string, fixtures []fixture) error {
	for _, x := range fixtures {
		if err := w.delete(x.kind, namespace, x.name, &metav1.Preconditions{UID: &x.uid}); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) delete(kind member.Kind, namespace, name string, preconditions *metav1.Preconditions) error {
	options := metav1.DeleteOptions{Preconditions: preconditions, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if _, err := w.send(kind, http.MethodDelete, namespace, name, options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// write enters the member's answer in the query's table, so that the next run sees it.
func (w writer) write(query member.Query, method, namespace, name string, body any) error {
	answer, err := w.send(query.Kind, method, namespace, name, body)
	if err != nil {
		return err
	}
	object, err := member.NewObject(answer)
	if err == nil {
		w.feature.delivery.Objects().Written(query, object)
	}
	return err
}

func (w writer) send(kind member.Kind, method, namespace, name string, body any) (runtime.Object, error) {
	client, err := member.NewClient(w.connection, kind, namespace)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	contentType := runtime.ContentTypeJSON
	if method == http.MethodPatch {
		contentType = string(types.MergePatchType)
	}
	request := client.Request(method).Timeout(requestTimeout).SetHeader("Content-Type", contentType).Body(encoded)
	if name != "" {
		request.Name(name)
	}
	if method == http.MethodDelete {
		return nil, request.Do(w.ctx).Error()
	}
	result := request.Param("fieldManager", fieldManager).Do(w.ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Get()
}
