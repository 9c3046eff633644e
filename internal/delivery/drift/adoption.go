package drift

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// Inheritance returns the fields that the hub takes over when it adopts an object: those of whatever
// deployed it. A manager counts as that by its name, or because it owns a field that the hub sends. What
// other controllers keep on the object stays theirs.
func (c *Comparison) Inheritance() *fieldpath.Set {
	inherited := fieldpath.NewSet()
	for _, other := range c.others {
		fields := fieldpath.NewSet()
		for path := range paths(other.fields.Difference(c.shared())) {
			if !c.isLeft(path) && !outlivesManager(path) {
				fields.Insert(path)
			}
		}
		if !other.routine() && (other.deploys() || !fields.Intersection(c.want.Fields).Empty()) {
			inherited = inherited.Union(fields)
		}
	}
	return inherited
}

func (m manager) deploys() bool {
	return strings.HasPrefix(m.name, "argocd") || slices.Contains([]string{
		"helm", "helm-controller", "kustomize-controller", "before-first-apply", "kubectl", "kubectl-create", "kubectl-client-side-apply",
	}, m.name)
}

// outlivesManager reports whether a field must stay, whoever wrote it. Dropping the time of a restart
// would be another restart.
func outlivesManager(path fieldpath.Path) bool {
	restarted := fieldpath.MakePathOrDie("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
	return path.Equals(restarted) ||
		path.Equals(fieldpath.MakePathOrDie("metadata", "annotations", fleetv1.HoldAnnotation)) ||
		within(path, fieldpath.MakePathOrDie("metadata", "finalizers")) ||
		within(path, fieldpath.MakePathOrDie("metadata", "ownerReferences"))
}

// Predecessor returns the tool that deployed the object and keeps its own record of it, or "".
func (c *Comparison) Predecessor() string {
	annotations := c.live.Annotations
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	switch {
	case application != "":
		return "Argo CD application " + application
	case slices.ContainsFunc(c.others, func(other manager) bool { return strings.HasPrefix(other.name, "argocd") }):
		return "Argo CD"
	case annotations["meta.helm.sh/release-name"] != "":
		return "Helm release " + annotations["meta.helm.sh/release-name"]
	}
	return ""
}

// WithoutTaken returns a dry run's result without the fields that the real write would take over and so
// remove. Those that defaulting would put back stay.
func (c *Comparison) WithoutTaken(result map[string]any, taken *fieldpath.Set) map[string]any {
	result = runtime.DeepCopyJSON(result)
	body := c.Body()
	for path := range paths(taken) {
		_, sent := manifest.Lookup(body, path)
		_, exists := manifest.Lookup(result, path)
		kept := slices.ContainsFunc(c.want.Defaults, func(field manifest.Default) bool { return within(field.Path, path) || within(path, field.Path) }) ||
			slices.ContainsFunc(c.others, func(other manager) bool { return other.keepsUnder(path, taken) })
		if exists && !sent && !kept {
			manifest.Replace(result, path, nil)
		}
	}
	return result
}

// keepsUnder reports whether the manager still owns something under a path once some fields are taken.
func (m manager) keepsUnder(root fieldpath.Path, taken *fieldpath.Set) bool {
	for path := range m.fields.Difference(taken).All() {
		if within(path, root) {
			return true
		}
	}
	return false
}
