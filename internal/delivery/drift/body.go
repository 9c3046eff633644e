package drift

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// Body returns what to apply to the copy: the manifest, with room for what the member must keep.
func (c *Comparison) Body() map[string]any {
	body := runtime.DeepCopyJSON(c.want.Body)
	if c.autoscaled {
		unstructured.RemoveNestedField(body, "spec", "replicas")
	}
	switch {
	case c.is("ServiceAccount"):
		c.keepPullSecrets(body)
	case c.is("Pod"):
		c.keepTolerations(body)
	case !c.is("Job.batch"): // Its pod template is fixed at creation, as a Pod's spec is.
		c.restateDefaults(body)
	}
	c.leave(body)
	return body
}

// restateDefaults sends those defaults for which the copy holds another value that nobody chose, or that
// the hub itself sent. Some defaults follow other fields, as imagePullPolicy follows the tag, and a member
// sets them only once.
func (c *Comparison) restateDefaults(body map[string]any) {
	for _, field := range c.want.Defaults {
		if c.differs(field.Path, field.Value) && !c.isLeft(field.Path) && (c.ours.Has(field.Path) || !c.ownedByOthers(field.Path)) {
			set(body, field.Path, runtime.DeepCopyJSONValue(field.Value))
		}
	}
}

// keepTolerations repeats those that admission added. The list is applied whole, and may not shrink.
func (c *Comparison) keepTolerations(pod map[string]any) {
	path := fieldpath.MakePathOrDie("spec", "tolerations")
	found, sent := manifest.Lookup(pod, path)
	if !sent {
		return
	}
	wanted, _ := found.([]any)
	found, _ = manifest.Lookup(c.live.Content, path)
	live, _ := found.([]any)
	for _, toleration := range live {
		if !slices.ContainsFunc(wanted, func(other any) bool { return sameToleration(toleration, other) }) {
			wanted = append(wanted, toleration)
		}
	}
	set(pod, path, wanted)
}

// sameToleration ignores tolerationSeconds, the one part that can be edited.
func sameToleration(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	return !slices.ContainsFunc([]string{"key", "operator", "value", "effect"}, func(field string) bool {
		return !reflect.DeepEqual(first[field], second[field])
	})
}

func pullSecretsPath() fieldpath.Path { return fieldpath.MakePathOrDie("imagePullSecrets") }

// keepPullSecrets repeats those that the member added, since the list is applied whole.
func (c *Comparison) keepPullSecrets(account map[string]any) {
	names := manifest.PullSecrets(account)
	sentBefore := c.live.Annotations[manifest.PullSecretsAnnotation]
	if len(names) == 0 && sentBefore == "" && !c.ours.Has(pullSecretsPath()) {
		return
	}
	for _, name := range manifest.PullSecrets(c.live.Content) {
		if !slices.Contains(names, name) && !slices.Contains(strings.Split(sentBefore, ","), name) {
			names = append(names, name)
		}
	}
	secrets := []any{}
	for _, name := range names {
		secrets = append(secrets, map[string]any{"name": name})
	}
	set(account, pullSecretsPath(), secrets)
}

func (c *Comparison) lacksPullSecret() bool {
	if !c.is("ServiceAccount") {
		return false
	}
	live := manifest.PullSecrets(c.live.Content)
	return slices.ContainsFunc(manifest.PullSecrets(c.want.Body), func(name string) bool { return !slices.Contains(live, name) })
}
