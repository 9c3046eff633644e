package main

import (
	"context"
	"errors"
	"log"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// clusterAnnotation is on every object, and has the ID of its workspace.
const clusterAnnotation = "kcp.io/cluster"

var greetings = schema.GroupVersionResource{Group: "example.atoll.dev", Version: "v1", Resource: "greetings"}

// within returns the configuration for one consumer, or for all with "*".
func within(config *rest.Config, cluster string) *rest.Config {
	config = rest.CopyConfig(config)
	config.Host += "/clusters/" + cluster
	return config
}

// keyOf starts with the workspace, since two of them may have objects of one name.
func keyOf(object any) (string, error) {
	greeting := object.(*unstructured.Unstructured)
	return greeting.GetAnnotations()[clusterAnnotation] + "/" + greeting.GetNamespace() + "/" + greeting.GetName(), nil
}

// inbox keeps the Greetings of all workspaces, and queues each that changes.
type inbox struct {
	cache.Store

	queue workqueue.TypedRateLimitingInterface[string]
}

func (i inbox) Add(object any) error { return i.Update(object) }

func (i inbox) Update(object any) error {
	key, _ := keyOf(object)
	defer i.queue.Add(key)
	return i.Store.Update(object)
}

func (i inbox) Replace(objects []any, version string) error {
	err := i.Store.Replace(objects, version)
	for _, key := range i.ListKeys() {
		i.queue.Add(key)
	}
	return err
}

// serve follows all Greetings with one watch, until the context ends.
func serve(ctx context.Context, config *rest.Config) error {
	client, err := dynamic.NewForConfig(within(config, "*"))
	if err != nil {
		return err
	}
	all := client.Resource(greetings)
	box := inbox{cache.NewStore(keyOf), workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](100*time.Millisecond, 30*time.Second))}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return all.List(ctx, options)
		},
		WatchFuncWithContext: all.Watch,
	}
	// A streamed list is gathered by namespace and name alone, which are not unique here.
	go cache.NewReflector(plainLists{source}, &unstructured.Unstructured{}, box, 0).RunWithContext(ctx)
	context.AfterFunc(ctx, box.queue.ShutDown)
	for key, stopped := box.queue.Get(); !stopped; key, stopped = box.queue.Get() {
		if object, exists, _ := box.GetByKey(key); !exists {
			box.queue.Forget(key)
		} else if err := greet(ctx, config, object.(*unstructured.Unstructured).DeepCopy()); err != nil {
			log.Printf("%s: %v", key, err)
			box.queue.AddRateLimited(key)
		} else {
			box.queue.Forget(key)
		}
		box.queue.Done(key)
	}
	return ctx.Err()
}

type plainLists struct{ *cache.ListWatch }

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }

// greet writes the ConfigMap in the Greeting's own workspace, and says in the status how that went.
func greet(ctx context.Context, config *rest.Config, greeting *unstructured.Unstructured) error {
	config = within(config, greeting.GetAnnotations()[clusterAnnotation])
	core, coreErr := corev1client.NewForConfig(config)
	client, clientErr := dynamic.NewForConfig(config)
	if err := errors.Join(coreErr, clientErr); err != nil {
		return err
	}
	to, _, _ := unstructured.NestedString(greeting.Object, "spec", "to")
	owner := metav1apply.OwnerReference().WithAPIVersion(greeting.GetAPIVersion()).WithKind(greeting.GetKind()).WithName(greeting.GetName()).WithUID(greeting.GetUID())
	card := corev1apply.ConfigMap(greeting.GetName(), greeting.GetNamespace()).WithOwnerReferences(owner).WithData(map[string]string{"text": "Hello, " + to})
	_, failure := core.ConfigMaps(greeting.GetNamespace()).Apply(ctx, card, metav1.ApplyOptions{FieldManager: "greetings"})
	result := "Written"
	if apierrors.IsForbidden(failure) {
		result = "Waiting for the claim on configmaps to be accepted"
	} else if failure != nil {
		return failure
	}
	greeting.Object["status"] = map[string]any{"result": result}
	_, err := client.Resource(greetings).Namespace(greeting.GetNamespace()).UpdateStatus(ctx, greeting, metav1.UpdateOptions{})
	return errors.Join(failure, err)
}
