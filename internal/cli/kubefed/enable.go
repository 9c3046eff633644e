package kubefed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/restmapper"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
)

// EnableOptions say how the federated kinds differ from the usual ones.
type EnableOptions struct {
	Group, OverridePath string
}

// Enable federates the kind that a command line means, and returns the kinds that are served for it. If the hub
// rejects a config, those that were made are deleted again.
func Enable(ctx context.Context, workspace *client.Workspace, kind string, options EnableOptions) (served []kinds.Resource, err error) {
	target, err := findKind(workspace, kind)
	if err != nil {
		return nil, err
	}
	var made []typeConfig
	for _, t := range typesFor(target, options) {
		config, isNew, err := create(ctx, workspace, t)
		if isNew {
			made = append(made, config)
		}
		if err == nil {
			t, err = config.await(ctx, workspace)
		}
		if err == nil {
			err = config.heeds(t, options)
		}
		if err != nil {
			for _, config := range made {
				err = errors.Join(err, workspace.Dynamic.Resource(config.kind.GroupVersionResource()).Namespace(config.namespace).Delete(context.WithoutCancel(ctx), config.name, metav1.DeleteOptions{}))
			}
			return nil, err
		}
		served = append(served, t.Parts()...)
	}
	return served, nil
}

func findKind(workspace *client.Workspace, text string) (kinds.Resource, error) {
	groups, err := restmapper.GetAPIGroupResources(workspace.Kube.Discovery())
	if err != nil {
		return kinds.Resource{}, err
	}
	mapper := restmapper.NewShortcutExpander(restmapper.NewDiscoveryRESTMapper(groups), workspace.Kube.Discovery(), nil)
	if _, err := mapper.RESTMapping(kinds.TypeConfigs.GroupKind()); err != nil {
		return kinds.Resource{}, fmt.Errorf(`workspace %s does not serve KubeFed's kinds; make one that does with "atoll workspace create NAME --type kubefed"`, workspace.Path)
	}
	kind, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(text)).WithVersion(""))
	if meta.IsNoMatchError(err) {
		return kinds.Resource{}, fmt.Errorf(`workspace %s has no kind %q; see "kubectl api-resources", and apply its definition or use "atoll cluster import-crds"`, workspace.Path, text)
	}
	if err != nil {
		return kinds.Resource{}, err
	}
	if kinds.IsKubeFedGroup(kind.Group) {
		return kinds.Resource{}, fmt.Errorf("%s is one of KubeFed's own kinds; name the kind that members should get", kind.Kind)
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind())
	if err != nil {
		return kinds.Resource{}, err
	}
	return kinds.Resource{GroupVersionKind: mapping.GroupVersionKind, Plural: mapping.Resource.Resource, Namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace}, nil
}

func typesFor(target kinds.Resource, options EnableOptions) []kinds.Type {
	if options.Group != "" {
		return []kinds.Type{kinds.Federating(target, schema.GroupVersion{Group: options.Group, Version: kinds.Types.Version})}
	}
	legacy := kinds.LegacyFederating(target, kinds.LegacyCore, strings.FieldsFunc(options.OverridePath, func(r rune) bool { return r == '.' })...)
	defaults := kinds.Defaults()
	if i := slices.IndexFunc(defaults, func(d kinds.Type) bool { return d.Legacy() && d.Target == target }); i >= 0 && options.OverridePath == "" {
		legacy = defaults[i]
	}
	return []kinds.Type{kinds.Federating(target, kinds.Types), legacy}
}

// typeConfig names one of either generation.
type typeConfig struct {
	kind            kinds.Resource
	namespace, name string
}

// create makes a type's config, unless there is one of its name.
func create(ctx context.Context, workspace *client.Workspace, t kinds.Type) (config typeConfig, isNew bool, err error) {
	config = typeConfig{kinds.TypeConfigs, kinds.SystemNamespace, t.Target.GroupResource().String()}
	var typed runtime.Object = &kinds.TypeConfig{Spec: kinds.TypeConfigOf(t)}
	if t.Legacy() {
		config.kind, config.namespace, typed = kinds.LegacyTypeConfigs, kinds.LegacySystemNamespace, &kinds.LegacyTypeConfig{Spec: kinds.LegacyTypeConfigOf(t)}
	}
	object := &unstructured.Unstructured{}
	if object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
		return config, false, err
	}
	object.SetGroupVersionKind(config.kind.GroupVersionKind)
	object.SetName(config.name)
	_, err = workspace.Dynamic.Resource(config.kind.GroupVersionResource()).Namespace(config.namespace).Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return config, false, nil
	}
	return config, err == nil, err
}

// heeds fails if a config that was there already federates its type otherwise than the options ask.
func (c typeConfig) heeds(t kinds.Type, options EnableOptions) error {
	if options.Group != "" && t.Template.Group != options.Group || t.Legacy() && options.OverridePath != "" && strings.Join(t.OverridePath, ".") != strings.Trim(options.OverridePath, ".") {
		return fmt.Errorf("%s %s/%s exists, and says otherwise than the flags; edit or delete it", c.kind.GroupResource(), c.namespace, c.name)
	}
	return nil
}

// await returns the type that a config federates, once the hub has judged it.
func (c typeConfig) await(ctx context.Context, workspace *client.Workspace) (t kinds.Type, err error) {
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		object, err := workspace.Dynamic.Resource(c.kind.GroupVersionResource()).Namespace(c.namespace).Get(ctx, c.name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		var judged kinds.Object[map[string]any, kinds.TypeConfigStatus]
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &judged); err != nil || judged.Status.ObservedGeneration != judged.Generation {
			return false, err
		}
		for _, condition := range judged.Status.Conditions {
			if condition.Status != metav1.ConditionTrue {
				return false, fmt.Errorf("%s %s/%s: %s", c.kind.GroupResource(), c.namespace, c.name, condition.Message)
			}
		}
		t, err = typeIn(object)
		return true, err
	})
	return t, err
}
