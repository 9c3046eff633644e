package delivery

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
)

// requestTimeout leaves room for a member's webhooks.
const requestTimeout = 40 * time.Second

// client makes requests for one kind in one namespace of a member. Every write has a precondition, so
// none can land on an object that the hub has not seen.
type client struct {
	ctx       context.Context
	member    member.Member
	kind      member.Kind
	namespace string
	dryRun    bool
	// mark names the store's state, for a copy to record.
	mark func() string
}

func (c client) get(name string) (*member.Object, error) {
	return received(c.do(http.MethodGet, nil, func(r *rest.Request) { r.Name(name) }))
}

func (c client) list() ([]*member.Object, error) {
	list, err := c.do(http.MethodGet, nil, func(*rest.Request) {})
	if err != nil {
		return nil, err
	}
	return member.ObjectsOf(list)
}

// create applies an object that is absent. An apply would overwrite one that is not, but for this
// resourceVersion, which no object has.
func (c client) create(name string, body map[string]any) (*member.Object, error) {
	return c.apply(stamp.FieldManager, name, body, map[string]any{"resourceVersion": "1"})
}

func (c client) update(manager string, live *member.Object, body map[string]any) (*member.Object, error) {
	return c.apply(manager, live.Name, body, preconditions(live))
}

func (c client) apply(manager, name string, body, preconditions map[string]any) (*member.Object, error) {
	metadata, _ := body["metadata"].(map[string]any)
	maps.Copy(preconditions, metadata)
	if annotations, stamped := metadata["annotations"].(map[string]any); stamped && manager == stamp.FieldManager {
		annotations = maps.Clone(annotations)
		annotations[stamp.RevisionAnnotation], preconditions["annotations"] = c.mark(), annotations
	}
	body = maps.Clone(body)
	body["metadata"] = preconditions
	return received(c.do(http.MethodPatch, body, func(r *rest.Request) {
		r.Name(name).SetHeader("Content-Type", string(types.ApplyPatchType)).Param("fieldManager", manager).Param("force", "true")
	}))
}

// rehearseCreation has the member check a new object, and changes nothing.
func (c client) rehearseCreation(body map[string]any) error {
	c.dryRun = true
	_, err := c.do(http.MethodPost, body, func(r *rest.Request) { r.SetHeader("Content-Type", runtime.ContentTypeJSON) })
	return err
}

// patchMetadata merges fields into an object's metadata.
func (c client) patchMetadata(live *member.Object, fields map[string]any) (*member.Object, error) {
	metadata := preconditions(live)
	maps.Copy(metadata, fields)
	return received(c.do(http.MethodPatch, map[string]any{"metadata": metadata}, func(r *rest.Request) {
		r.Name(live.Name).SetHeader("Content-Type", string(types.MergePatchType)).Param("fieldManager", stamp.FieldManager)
	}))
}

func (c client) delete(live *member.Object) error {
	options := metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion},
		// Left to itself, a Job orphans its pods.
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	_, err := c.do(http.MethodDelete, options, func(r *rest.Request) {
		r.Name(live.Name).SetHeader("Content-Type", runtime.ContentTypeJSON)
	})
	return err
}

// do sends a request that complete has filled in, with a body in JSON unless that is nil.
func (c client) do(method string, body any, complete func(*rest.Request)) (runtime.Object, error) {
	api, err := member.NewClient(c.member.Connection, c.kind, c.namespace)
	if err != nil {
		return nil, err
	}
	request := api.Request(method).Timeout(requestTimeout)
	complete(request)
	if c.dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		request.Body(encoded)
	}
	result := request.Do(c.ctx)
	// Only Error returns the member's own account of a failure, and a deletion's answer is of no use.
	if err := result.Error(); err != nil || method == http.MethodDelete {
		return nil, err
	}
	return result.Get()
}

func preconditions(live *member.Object) map[string]any {
	return map[string]any{"uid": string(live.UID), "resourceVersion": live.ResourceVersion}
}

func received(object runtime.Object, err error) (*member.Object, error) {
	if err != nil {
		return nil, err
	}
	return member.NewObject(object)
}
