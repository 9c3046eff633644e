package plugins

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/informers"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/idle"
	"github.com/atoll-dev/atoll/internal/store"
)

// keepUnused is how long a plugin outlasts its last request.
const keepUnused = time.Minute

// configuration is one of the resources that a plugin is configured by.
type configuration struct {
	name   string
	empty  store.Typed
	decode func(*store.Object) (store.Typed, error)
}

func configurationOf[T store.Typed](name string) configuration {
	return configuration{name, store.New[T](), func(object *store.Object) (store.Typed, error) { return store.Decode[T](object) }}
}

// configured runs a plugin in the workspaces that have objects to configure it.
type configured struct {
	*admission.Handler

	environment Environment
	resources   []configuration
	newPlugin   func() (admission.Interface, error)
	instances   *idle.Cache[string, instance]
}

type instance struct {
	plugin admission.Interface
	stop   func()
}

func (e Environment) configured(newPlugin func() (admission.Interface, error), resources ...configuration) *configured {
	return &configured{
		Handler:     admission.NewHandler(admission.Create, admission.Update, admission.Delete, admission.Connect),
		environment: e,
		resources:   resources,
		newPlugin:   newPlugin,
		instances:   idle.New[string](keepUnused, func(i instance) { i.stop() }),
	}
}

// isExempt keeps a broken webhook or policy from blocking its own removal, its workspace's deletion, or
// the hub's bookkeeping.
func (c *configured) isExempt(ctx context.Context, a admission.Attributes) bool {
	group := a.GetResource().Group
	return group == admissionv1.GroupName || group == corev1alpha1.GroupVersion.Group ||
		authn.IsHub(ctx) && c.environment.Catalog.IsBuiltInGroup(group) && (strings.HasSuffix(group, ".kcp.io") || strings.HasSuffix(group, ".atoll.dev"))
}

// with calls use with the plugin for the workspace's present configuration, if there is any. For a bound resource
// it then does the same with the provider's.
func (c *configured) with(ctx context.Context, a admission.Attributes, use func(admission.Interface) error) error {
	if c.isExempt(ctx, a) {
		return nil
	}
	view, workspace := c.environment.Runtime.View(ctx), store.WorkspaceFrom(ctx)
	if err := c.withThatOf(view, workspace, a, use); err != nil {
		return err
	}
	if _, provider, governed := c.environment.Catalog.Provider(view, workspace, a.GetResource().GroupResource()); governed && provider != workspace {
		// A provider knows its consumer by this annotation, which the request or the consumer's own plugins may have set.
		if object, ok := a.GetObject().(metav1.Object); ok && object.GetAnnotations()[corev1alpha1.ClusterAnnotation] != workspace {
			object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{corev1alpha1.ClusterAnnotation: workspace}))
		}
		return c.withThatOf(view, provider, a, use)
	}
	return nil
}

func (c *configured) withThatOf(view *reconcile.Pass, owner string, a admission.Attributes, use func(admission.Interface) error) error {
	loaded, err := c.load(view, owner)
	if err != nil || loaded == nil {
		return err
	}
	// One instance serves all of a provider's consumers, unless it looks into their workspaces.
	at := place{owner: owner, subject: store.WorkspaceFrom(view)}
	if at.subject != owner && !slices.ContainsFunc(slices.Concat(loaded.objects...), looksAround) {
		at.subject = ""
	}
	current, release, err := c.instances.Use(fmt.Sprint(at, loaded.revisions, loaded.inert), func() (instance, error) { return c.start(at, loaded) })
	if err != nil {
		return fmt.Errorf("loading the workspace's %s: %w", c.resources[0].name, err)
	}
	defer release()
	if !current.plugin.Handles(a.GetOperation()) {
		return nil
	}
	return use(current.plugin)
}

// settings are the objects that configure a plugin in a workspace, by resource.
type settings struct {
	objects   [][]store.Typed
	revisions []int64
	inert     inertServices
}

// load returns nil if a workspace lacks the objects of any of the plugin's resources.
func (c *configured) load(view *reconcile.Pass, workspace string) (*settings, error) {
	var loaded settings
	for _, resource := range c.resources {
		stored := view.Objects(store.Resource{Group: admissionv1.GroupName, Name: resource.name}, workspace, "")
		if len(stored) == 0 {
			return nil, nil
		}
		objects := make([]store.Typed, len(stored))
		for i, object := range stored {
			var err error
			if objects[i], err = resource.decode(object); err != nil {
				return nil, err
			}
			loaded.revisions = append(loaded.revisions, object.Revision)
			loaded.inert = append(loaded.inert, c.environment.inertServices(view, workspace, servicesOf(objects[i]))...)
		}
		loaded.objects = append(loaded.objects, objects)
	}
	return &loaded, nil
}

func (c *configured) start(at place, loaded *settings) (instance, error) {
	plugin, err := c.newPlugin()
	if err != nil {
		return instance{}, err
	}
	stop, err := c.environment.initialize(plugin, at, func(factory informers.SharedInformerFactory) error {
		for i, resource := range c.resources {
			indexer := newIndexer()
			for _, object := range loaded.objects[i] {
				if err := indexer.Add(loaded.inert.active(object)); err != nil {
					return err
				}
			}
			provide(factory, resource.empty, indexer)
		}
		return nil
	})
	return instance{plugin: plugin, stop: stop}, err
}

type mutating struct{ *configured }

func (m mutating) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	return m.with(ctx, a, func(plugin admission.Interface) error { return plugin.(admission.MutationInterface).Admit(ctx, a, o) })
}

type validating struct{ *configured }

func (v validating) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	return v.with(ctx, a, func(plugin admission.Interface) error {
		return plugin.(admission.ValidationInterface).Validate(ctx, a, o)
	})
}
