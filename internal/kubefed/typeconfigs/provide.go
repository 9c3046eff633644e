package typeconfigs

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

func fixedDefinitions() []*kinds.Definition {
	all := kinds.FixedDefinitions()
	for _, t := range kinds.Defaults() {
		all = append(all, t.Definitions()...)
	}
	for _, definition := range all {
		establish(definition)
	}
	return slices.Clip(all)
}

// establish lets a kind's bare name mean the last release's, or Atoll's own, where a legacy group has it too.
func establish(definition *kinds.Definition) {
	catalog.Establish(definition)
	definition.Annotations = map[string]string{catalog.ResidentAnnotation: "true"}
	if definition.Name == kinds.PropagatedVersions.GroupResource().String() {
		definition.Annotations[catalog.ComputedAnnotation] = "true"
	}
	if group := definition.Spec.Group; strings.HasSuffix(group, ".federation.k8s.io") || group == kinds.Registry.Group {
		definition.Annotations[catalog.SecondaryAnnotation] = "true"
	}
}

// provide reads the configs themselves, so that a kind is served as soon as its config is stored.
func (t *Types) provide(pass *reconcile.Pass, workspace string) []*kinds.Definition {
	if !t.workspaces.Has(pass, workspace) {
		return nil
	}
	return t.read(pass, workspace).definitions
}

// definitionsOf returns the fixed definitions, and those that some configs add.
func (t *Types) definitionsOf(configs []config) []*kinds.Definition {
	all := t.fixed
	for _, c := range configs {
		if !slices.ContainsFunc(c.Parts(), func(kind kinds.Resource) bool { return !isDefined(all, kind) }) || t.whyUnservable(c.Type) != "" {
			continue
		}
		for i, definition := range c.Definitions() {
			if !isDefined(all, c.Parts()[i]) {
				establish(definition)
				all = append(all, definition)
			}
		}
	}
	return all
}

// isDefined reports whether one of the definitions has the name or the plural of a kind.
func isDefined(definitions []*kinds.Definition, kind kinds.Resource) bool {
	return slices.ContainsFunc(definitions, func(d *kinds.Definition) bool {
		return d.Spec.Group == kind.Group && (d.Spec.Names.Plural == kind.Plural || d.Spec.Names.Kind == kind.Kind)
	})
}

// whyUnservable says what keeps the kinds of a type from being served, or "".
func (t *Types) whyUnservable(federated kinds.Type) string {
	for _, kind := range federated.Parts() {
		if t.catalog.IsBuiltInGroup(kind.Group) || !strings.Contains(kind.Group, ".") || len(validation.IsDNS1123Subdomain(kind.Group)) > 0 {
			return kind.Kind + " needs an API group of its own, such as " + kinds.Types.Group
		}
		for _, name := range []string{strings.ToLower(kind.Kind), kind.Plural, kind.Version} {
			if len(validation.IsDNS1035Label(name)) > 0 {
				return `"` + name + `" cannot be a kind, a plural or a version: it must be letters and digits, and but for a kind in lower case`
			}
		}
	}
	return ""
}
