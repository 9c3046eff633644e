// Package rights refuses a write of KubeFed's kinds that would do more than its author may. The hub acts on them with
// its own rights, and some are namespaced though they bear on the whole workspace.
package rights

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/typeconfigs"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

type guard struct {
	*admission.Handler

	runtime    *reconcile.Runtime
	workspaces stored.Workspaces
	types      *typeconfigs.Types
	authorizer authorizer.Authorizer
}

// right is a verb on a resource in a namespace, or in all, and why a write needs it.
type right struct {
	verb           string
	resource       schema.GroupResource
	namespace, why string
}

// NewAdmission returns the check.
func NewAdmission(r *reconcile.Runtime, workspaces stored.Workspaces, types *typeconfigs.Types, a authorizer.Authorizer) admission.ValidationInterface {
	return guard{admission.NewHandler(admission.Create, admission.Update), r, workspaces, types, a}
}

func (g guard) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	object, isCustom := request.GetObject().(*unstructured.Unstructured)
	view, workspace, resource := g.runtime.View(ctx), store.WorkspaceFrom(ctx), request.GetResource().GroupResource()
	if !isCustom || request.GetSubresource() != "" || !g.workspaces.Has(view, workspace) {
		return nil
	}
	needed := beyondNamespace(resource, object)
	if t, isPart := g.types.Now(view, workspace, resource); isPart && t.Target.Group == rbacv1.GroupName {
		needed = append(needed, toGrant(t.Target.Kind, object.GetNamespace())...)
	}
	if old, had := request.GetOldObject().(*unstructured.Unstructured); len(needed) == 0 || had && saysTheSame(old, object) {
		return nil
	}
	for _, r := range needed {
		decision, _, _ := g.authorizer.Authorize(ctx, authorizer.AttributesRecord{
			User: request.GetUserInfo(), ResourceRequest: true, Verb: r.verb, APIGroup: r.resource.Group, Resource: r.resource.Resource, Namespace: r.namespace,
		})
		if decision == authorizer.DecisionAllow {
			continue
		}
		where := "the whole workspace"
		if r.namespace != "" {
			where = "namespace " + r.namespace
		}
		return admission.NewForbidden(request, fmt.Errorf("%s, which needs the right to %s %s in %s", r.why, r.verb, r.resource.Resource, where))
	}
	return nil
}

func saysTheSame(a, b *unstructured.Unstructured) bool {
	return equality.Semantic.DeepEqual(a.Object["spec"], b.Object["spec"]) && equality.Semantic.DeepEqual(a.Object["domain"], b.Object["domain"])
}

// beyondNamespace returns the right to write an object where it belongs, if it is of a kind that counts wherever it lies.
func beyondNamespace(resource schema.GroupResource, object *unstructured.Unstructured) []right {
	isOneOf := func(all ...kinds.Resource) bool {
		return slices.ContainsFunc(all, func(kind kinds.Resource) bool { return kind.GroupResource() == resource })
	}
	needed := right{verb: "create", resource: resource, why: "it bears on the whole workspace"}
	switch {
	case isOneOf(kinds.TypeConfigs, kinds.Configs, kinds.DomainsOf(kinds.DNS)):
		needed.namespace = kinds.SystemNamespace
	case isOneOf(kinds.LegacyTypeConfigs, kinds.DomainsOf(kinds.LegacyDNS)):
		needed.namespace = kinds.LegacySystemNamespace
	case isOneOf(kinds.LegacyNamespaces.Placement):
		needed.namespace, needed.why = object.GetName(), "it places another namespace"
	}
	if needed.namespace == "" || needed.namespace == object.GetNamespace() {
		return nil
	}
	return []right{needed}
}

// toGrant returns the rights with which a user could write any object of one of RBAC's kinds.
func toGrant(kind, namespace string) (needed []right) {
	verb, resources := "bind", []string{"clusterroles"}
	switch kind {
	case "Role":
		verb, resources = "escalate", []string{"roles"}
	case "ClusterRole":
		verb = "escalate"
	case "RoleBinding":
		resources = append(resources, "roles")
	}
	for _, resource := range resources {
		needed = append(needed, right{verb, rbacv1.Resource(resource), namespace, "it can change roles or their bindings on members"})
	}
	return needed
}
