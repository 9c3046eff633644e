package propagation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// templateMissing is the reason of a legacy placement or override that does nothing.
const templateMissing = "TemplateMissing"

// match returns the condition of the legacy placement or override at a key.
func (p *Propagation) match(pass *reconcile.Pass, t kinds.Type, key store.Key) kinds.Condition {
	template := p.templateOf(t, key)
	unmatched := func(reason, format string, args ...any) kinds.Condition {
		return kinds.NewCondition(kinds.Matched, false, reason, fmt.Sprintf(format, args...))
	}
	switch exists := pass.Object(template.Resource, template.Key) != nil; {
	case !exists && p.hasPlainObject(pass, t, key):
		return unmatched(templateMissing, "there is no %s named %s, and the plain %s of that name is not federated; "+
			"put its content in the spec.template of a %[1]s, or select it with a Placement", t.Template.Kind, key.Name, t.Target.Kind)
	case !exists:
		return unmatched(templateMissing, "there is no %s named %s", t.Template.Kind, key.Name)
	case t.OfNamespaces():
		if first := p.namespacePlacement(pass, store.Key{Workspace: key.Workspace, Namespace: key.Name}); first != nil && first.Namespace != key.Namespace {
			return unmatched(kinds.Superseded, "the placement of this name in namespace %s decides", first.Namespace)
		}
	}
	return kinds.NewCondition(kinds.Matched, true, "", "")
}

// hasPlainObject reports whether the workspace holds an object of a type's target kind at a key.
func (p *Propagation) hasPlainObject(pass *reconcile.Pass, t kinds.Type, key store.Key) bool {
	kind, served := p.catalog.KindServedAs(pass, key.Workspace, t.Target.GroupResource())
	return served && pass.Object(kind.Resource, key) != nil
}

// warnOfPlainObject records an event when a part is found beside a plain object in place of its template.
func (p *Propagation) warnOfPlainObject(pass *reconcile.Pass, t kinds.Type, part kinds.Resource, key store.Key, object *kinds.Part, status kinds.PropagationStatus) error {
	if len(status.Conditions) == 0 || status.Conditions[0].Reason != templateMissing || !p.hasPlainObject(pass, t, key) {
		return nil
	}
	about := corev1.ObjectReference{APIVersion: part.GroupVersion().String(), Kind: part.Kind, Namespace: key.Namespace, Name: key.Name, UID: object.UID}
	return stored.Warn(pass, p.runtime, key.Workspace, about, templateMissing, status.Conditions[0].Message)
}
