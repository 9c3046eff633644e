package sharing

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// reconcileExport works out what an export serves.
func (s *Sharing) reconcileExport(pass *reconcile.Pass, key store.Key) error {
	s.referring.RLock()
	defer s.referring.RUnlock()
	export, exists := s.exports.Get(pass, key)
	if !exists {
		return nil
	}
	export = export.DeepCopy()
	status := &export.Status
	setCondition(&status.Conditions, export.Generation, apis.IdentityValid, s.identify(pass, key.Workspace, export))
	if status.IdentityHash != "" {
		missing, err := s.serveResources(pass, key.Workspace, export)
		if err != nil {
			return err
		}
		setCondition(&status.Conditions, export.Generation, apis.SchemasValid, missing)
		status.VirtualWorkspaces = []apis.VirtualWorkspace{s.virtualWorkspace(key)}
	}
	var unknown problem
	for _, claim := range export.Spec.PermissionClaims {
		// An empty answer is a dependency too: this runs again when the owner appears.
		if _, why := s.resolveClaim(pass, claim.ClaimedResource); why != "" {
			unknown = unknown.and("UnknownResource", why)
		}
	}
	setCondition(&status.Conditions, export.Generation, apis.ClaimsResolved, unknown)
	_, err := s.exports.UpdateStatus(pass, key.Workspace, export)
	return err
}

func (s *Sharing) virtualWorkspace(export store.Key) apis.VirtualWorkspace {
	return apis.VirtualWorkspace{URL: s.hubURL + "/services/" + serviceName + "/" + export.String()}
}

// serveResources gives each resource its schema. One whose schema is missing keeps the last that it had, so an
// export can be applied before its new schema is.
func (s *Sharing) serveResources(pass *reconcile.Pass, workspace string, export *apis.APIExport) (missing problem, err error) {
	var served []apis.BoundResource
	for _, resource := range export.Spec.Resources {
		if s.catalog.IsBuiltInGroup(resource.Group) {
			missing = missing.and("BuiltInGroup", fmt.Sprintf("%s is in a group that is built into every workspace", resource.GroupResource()))
			continue
		}
		schema, exists := s.schemas.Get(pass, store.Key{Workspace: workspace, Name: resource.Schema})
		if !exists {
			missing = missing.and("SchemaNotFound", fmt.Sprintf("apiresourceschema %s does not exist", resource.Schema))
			if last, had := apis.FindResource(export.Status.ServedResources, resource.GroupResource()); had {
				served = append(served, last)
			}
			continue
		}
		definition, err := s.retain(pass, schema)
		if err != nil {
			return missing, err
		}
		version, err := apihelpers.GetCRDStorageVersion(definition)
		if err != nil {
			return missing, err
		}
		served = append(served, apis.BoundResource{
			Group: definition.Spec.Group, Resource: definition.Spec.Names.Plural, StorageVersions: []string{version},
			Schema: apis.BoundSchema{Name: schema.Name, UID: string(schema.UID), IdentityHash: export.Status.IdentityHash},
		})
	}
	export.Status.ServedResources = slices.Clip(served)
	return missing, nil
}
