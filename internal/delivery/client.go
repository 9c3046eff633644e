package delivery

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// requestTimeout leaves room for a member's webhooks.
const requestTimeout = 40 * time.Second

// client makes requests for one kind in one namespace of a member. Every write has a precondition, so
// none can land on an object that the hub has not seen.
type client struct {
	ctx      context.Context
	resource dynamic.ResourceInterface
}

func newClient(ctx context.Context, m member.Member, kind member.Kind, namespace string) client {
	config := m.Connection.Config()
	config.Timeout = requestTimeout
	// A connection's configuration is always valid.
	return client{ctx, dynamic.NewForConfigOrDie(config).Resource(kind.GroupVersionResource()).Namespace(namespace)}
}

func (c client) get(name string) (*member.Object, error) {
	return received(c.resource.Get(c.ctx, name, metav1.GetOptions{}))
}

func (c client) list() ([]*member.Object, error) {
	list, err := c.resource.List(c.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	objects := make([]*member.Object, len(list.Items))
	for i := range list.Items {
		if objects[i], err = member.NewObject(&list.Items[i]); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// create applies an object that is absent. An apply would overwrite one that is not, but for this
// resourceVersion, which no object has.
func (c client) create(body map[string]any) (*member.Object, error) {
	return c.apply(stamp.FieldManager, body, map[string]any{"resourceVersion": "1"})
}

func (c client) update(manager string, live *member.Object, body map[string]any) (*member.Object, error) {
	return c.apply(manager, body, preconditions(live))
}

func (c client) apply(manager string, body, preconditions map[string]any) (*member.Object, error) {
	metadata, _ := body["metadata"].(map[string]any)
	maps.Copy(preconditions, metadata)
	object := &unstructured.Unstructured{Object: maps.Clone(body)}
	object.Object["metadata"] = preconditions
	return received(c.resource.Apply(c.ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: manager, Force: true}))
}

// patchMetadata merges a value into one field of an object's metadata.
func (c client) patchMetadata(live *member.Object, field string, value any) (*member.Object, error) {
	metadata := preconditions(live)
	metadata[field] = value
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return received(c.resource.Patch(c.ctx, live.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: stamp.FieldManager}))
}

func (c client) delete(live *member.Object) error {
	return c.resource.Delete(c.ctx, live.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion},
		// Left to itself, a Job orphans its pods.
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
}

func preconditions(live *member.Object) map[string]any {
	return map[string]any{"uid": string(live.UID), "resourceVersion": live.ResourceVersion}
}

func received(object *unstructured.Unstructured, err error) (*member.Object, error) {
	if err != nil {
		return nil, err
	}
	return member.NewObject(object)
}
