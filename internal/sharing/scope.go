package sharing

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
)

// shown is one resource in an export's virtual workspace.
type shown struct {
	stored store.Resource
	// custom is set unless the resource is built in.
	custom *catalog.Defined
	// claim is set if the export has the resource by a claim, and owners are the exports that serve it then.
	claim  *apis.ExportedClaim
	owners []owner
}

// show returns a resource as an export's virtual workspace has it, and whether it has it. That follows the
// export alone, and no consumer's answers.
func (s *Sharing) show(pass *reconcile.Pass, export *apis.APIExport, name schema.GroupResource) (shown, bool) {
	if resource, exported := apis.FindResource(export.Status.ServedResources, name); exported {
		defined, retained := s.catalog.Exported(pass, resource)
		return shown{stored: storedAs(resource), custom: &defined}, retained
	}
	for _, claim := range export.Spec.PermissionClaims {
		if !slices.Contains(servedAs(claim.ClaimedResource), name) {
			continue
		}
		owners, why := s.resolveClaim(pass, claim.ClaimedResource)
		found := shown{stored: s.storageOf(claim.ClaimedResource), claim: &claim, owners: owners}
		if len(owners) == 0 {
			return found, why == ""
		}
		defined, retained := s.catalog.Exported(pass, owners[0].resource)
		found.custom = &defined
		return found, retained
	}
	return shown{stored: s.bindings.Resource()}, name == apis.APIBindings.GroupResource()
}

// describe returns the scope of a request for discovery or OpenAPI.
func (s *Sharing) describe(pass *reconcile.Pass, export *apis.APIExport) virtual.Scope {
	names := []schema.GroupResource{apis.APIBindings.GroupResource()}
	for _, resource := range export.Status.ServedResources {
		names = append(names, resource.GroupResource())
	}
	for _, claim := range export.Spec.PermissionClaims {
		names = append(names, servedAs(claim.ClaimedResource)...)
	}
	var scope virtual.Scope
	for i, name := range names {
		switch resource, has := s.show(pass, export, name); {
		case !has || slices.Contains(names[:i], name):
		case resource.custom != nil:
			scope.Custom = append(scope.Custom, *resource.custom)
		default:
			scope.BuiltIn = append(scope.BuiltIn, name)
		}
	}
	return scope
}

// serving returns the scope of a request for a resource. In one consumer, a custom resource has the schema that it has there.
func (s *Sharing) serving(from offer, consumer string) virtual.Scope {
	return virtual.Scope{Find: func(pass *reconcile.Pass, name schema.GroupResource) (catalog.Defined, bool) {
		export, exists := s.exports.Get(pass, from.Key)
		if !exists || export.Status.IdentityHash != from.identity {
			return catalog.Defined{}, false
		}
		resource, has := s.show(pass, export, name)
		if !has || resource.custom == nil {
			return catalog.Defined{}, false
		}
		if consumer == virtual.Wildcard {
			return *resource.custom, true
		}
		bound, served := s.catalog.Defined(pass, consumer, name)
		return bound, served && bound.Identity == resource.stored.Identity
	}}
}
