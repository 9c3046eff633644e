package plugins

import (
	"context"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/informers"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/idle"
	"github.com/atoll-dev/atoll/internal/store"
)

// keepUnused is how long a plugin outlasts its last request.
const keepUnused = time.Minute

// configuration is one of the resources that a plugin is configured by.
type configuration struct {
	name    string
	provide func(informers.SharedInformerFactory, []*store.Object) error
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
		authn.IsHub(ctx) && (strings.HasSuffix(group, ".kcp.io") || strings.HasSuffix(group, ".atoll.dev"))
}

// with calls use with the plugin for the workspace's present configuration, if there is any.
func (c *configured) with(ctx context.Context, a admission.Attributes, use func(admission.Interface) error) error {
	if c.isExempt(ctx, a) {
		return nil
	}
	workspace := store.WorkspaceFrom(ctx)
	objects, version := make([][]*store.Object, len(c.resources)), []byte(workspace)
	for i, resource := range c.resources {
		if objects[i] = c.environment.Runtime.Store().List(store.Resource{Group: admissionv1.GroupName, Name: resource.name}, workspace, ""); len(objects[i]) == 0 {
			return nil
		}
		for _, object := range objects[i] {
			version = fmt.Appendf(version, " %d", object.Revision)
		}
	}
	current, release, err := c.instances.Use(string(version), func() (instance, error) { return c.start(workspace, objects) })
	if err != nil {
		return fmt.Errorf("loading the workspace's %s: %w", c.resources[0].name, err)
	}
	defer release()
	if !current.plugin.Handles(a.GetOperation()) {
		return nil
	}
	return use(current.plugin)
}

func (c *configured) start(workspace string, objects [][]*store.Object) (instance, error) {
	plugin, err := c.newPlugin()
	if err != nil {
		return instance{}, err
	}
	stop, err := c.environment.initialize(plugin, workspace, func(factory informers.SharedInformerFactory) error {
		for i, resource := range c.resources {
			if err := resource.provide(factory, objects[i]); err != nil {
				return err
			}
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
