package reconcile

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/store"
)

// FieldManager owns the fields that controllers write on the hub.
const FieldManager = "atoll"

// Config returns the configuration of a client that reaches a workspace in process, as the hub itself.
// Its writes are validated and admitted like any other. Its reads subscribe to nothing, and no name leads it out.
func (r *Runtime) Config(workspace string) *rest.Config {
	return &rest.Config{Host: "http://hub/clusters/" + workspace, Transport: confined{r.client.Transport, workspace}, UserAgent: FieldManager, QPS: -1}
}

// confined refuses a request that has left its workspace. Some clients join a name to the path unchecked.
type confined struct {
	next      http.RoundTripper
	workspace string
}

func (c confined) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(path.Clean(r.URL.Path)+"/", "/clusters/"+c.workspace+"/") {
		return nil, errors.New("the request's path leaves its workspace")
	}
	return c.next.RoundTrip(r)
}

// Create stores a new object, and returns it as stored.
func (s *Stored[T]) Create(pass *Pass, workspace string, object T) (T, error) {
	return s.send(pass, http.MethodPost, store.Key{Workspace: workspace, Namespace: object.GetNamespace()}, "", object)
}

// Update stores an edited copy of an object, unless it equals what is stored. It fails with a conflict
// if the object has changed since it was read.
func (s *Stored[T]) Update(pass *Pass, workspace string, object T) (T, error) {
	return s.UpdateSubresource(pass, workspace, object, "")
}

// UpdateStatus is Update for the status.
func (s *Stored[T]) UpdateStatus(pass *Pass, workspace string, object T) (T, error) {
	return s.UpdateSubresource(pass, workspace, object, "status")
}

// UpdateSubresource is Update through a subresource that takes the whole object.
func (s *Stored[T]) UpdateSubresource(pass *Pass, workspace string, object T, subresource string) (T, error) {
	key := store.Key{Workspace: workspace, Namespace: object.GetNamespace(), Name: object.GetName()}
	if current, ok := decode[T](pass, s.runtime.store.Get(s.resource, key)); ok && equality.Semantic.DeepEqual(current, object) {
		return current, nil
	}
	return s.send(pass, http.MethodPut, key, subresource, object)
}

// Delete deletes an object if it is still as it was read. One that is already gone is no error.
func (s *Stored[T]) Delete(pass *Pass, workspace string, object T) error {
	key := store.Key{Workspace: workspace, Namespace: object.GetNamespace(), Name: object.GetName()}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}}
	return pass.Delete(s.kind.GroupVersion().WithResource(s.resource.Name), key, options)
}

// Delete deletes an object of any resource, or all of its objects in a namespace if the key has no name.
// One that is already gone is no error.
func (p *Pass) Delete(resource schema.GroupVersionResource, key store.Key, options metav1.DeleteOptions) error {
	body, err := json.Marshal(options)
	if err == nil {
		_, err = p.request(http.MethodDelete, resource, key, "", body)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (s *Stored[T]) send(pass *Pass, method string, key store.Key, subresource string, object T) (T, error) {
	object = object.DeepCopyObject().(T)
	object.GetObjectKind().SetGroupVersionKind(s.kind)
	body, err := json.Marshal(object)
	if err != nil {
		return object, err
	}
	body, err = pass.request(method, s.kind.GroupVersion().WithResource(s.resource.Name), key, subresource, body)
	if apierrors.IsNotFound(err) && method == http.MethodPut {
		// It was deleted after it was read, which is a change like any other.
		return object, Quiet(err)
	}
	if err != nil {
		return object, err
	}
	stored := store.New[T]()
	return stored, json.Unmarshal(body, stored)
}

func (p *Pass) request(method string, resource schema.GroupVersionResource, key store.Key, subresource string, body []byte) ([]byte, error) {
	if p.doubt != nil {
		return nil, p.doubt
	}
	api := "apis"
	if resource.Group == "" {
		api = "api"
	}
	contentType := runtime.ContentTypeJSON
	if method == http.MethodPatch {
		contentType = string(types.MergePatchType)
	}
	base := &url.URL{Scheme: "http", Host: "hub", Path: "/clusters/" + key.Workspace}
	content := rest.ClientContentConfig{
		ContentType: runtime.ContentTypeJSON,
		Negotiator:  runtime.NewClientNegotiator(scheme.Codecs.WithoutConversion(), schema.GroupVersion{Version: "v1"}),
	}
	result := rest.NewRequestWithClient(base, path.Join(api, resource.Group, resource.Version), content, &http.Client{Transport: confined{p.runtime.client.Transport, key.Workspace}}).
		Verb(method).
		NamespaceIfScoped(key.Namespace, key.Namespace != "").
		Resource(resource.Resource).
		Suffix(key.Name, subresource).
		SetHeader("User-Agent", FieldManager).
		SetHeader("Content-Type", contentType).
		WarningHandler(rest.NoWarnings{}).
		Body(body).
		Do(p)
	if err := result.Error(); err != nil {
		err = fmt.Errorf("writing %s %s: %w", resource.GroupResource(), key.Local(), err)
		if !p.runtime.store.HasWorkspace(key.Workspace) {
			return nil, Quiet(err)
		}
		return nil, err
	}
	return result.Raw()
}

// Discard removes objects straight from the store, finalizers or not. It is for objects that no API
// serves any more, which nobody could otherwise delete.
func (p *Pass) Discard(objects []*store.Object) error {
	if p.doubt != nil {
		return p.doubt
	}
	for _, object := range objects {
		if _, err := p.runtime.store.Delete(p, object.Resource, object.Key, object.Revision); err != nil && !errors.Is(err, store.ErrChanged) {
			return err
		}
	}
	return nil
}

// PatchMetadata merges fields into the metadata of an object of any resource, if it is still as it was read.
func (p *Pass) PatchMetadata(resource schema.GroupVersionResource, object *store.Object, fields map[string]any) error {
	fields["resourceVersion"] = strconv.FormatInt(object.Revision, 10)
	body, err := json.Marshal(map[string]any{"metadata": fields})
	if err == nil {
		_, err = p.request(http.MethodPatch, resource, object.Key, "", body)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
