package sharing

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

func storedAs(resource apis.BoundResource) store.Resource {
	return store.Resource{Group: resource.Group, Name: resource.Resource, Identity: resource.Schema.IdentityHash}
}

// bindResources gives a binding each of its export's resources that it can have, and says why it cannot have the
// others. It takes none away.
func (s *Sharing) bindResources(pass *reconcile.Pass, workspace string, binding *apis.APIBinding, export *apis.APIExport, names *names) (behind problem) {
	for _, offered := range export.Status.ServedResources {
		defined, retained := s.catalog.Exported(pass, offered)
		if !retained {
			behind = behind.and("APIResourceSchemaInvalid", fmt.Sprintf("schema %s cannot be served", offered.Schema.Name))
			continue
		}
		had, bound := apis.FindResource(binding.Status.BoundResources, offered.GroupResource())
		if !bound {
			if had, bound = names.leftBehind(offered); bound {
				setResource(binding, had)
				names.take(binding, defined)
			}
		}
		if conflict := names.conflict(binding, defined, bound); conflict != "" {
			behind = behind.and("NamingConflicts", conflict)
			continue
		}
		if bound && had.Schema.UID != offered.Schema.UID {
			if loss := s.strands(pass, workspace, had, defined.Definition); loss != "" {
				behind = behind.and("APIResourceSchemaInvalid", fmt.Sprintf("%s stay on schema %s, because %s %s", offered.GroupResource(), had.Schema.Name, offered.Schema.Name, loss))
				continue
			}
		}
		offered.StorageVersions = sets.List(sets.New(had.StorageVersions...).Insert(offered.StorageVersions...))
		setResource(binding, offered)
		names.take(binding, defined)
	}
	return behind
}

func setResource(binding *apis.APIBinding, resource apis.BoundResource) {
	bound := &binding.Status.BoundResources
	if i := slices.IndexFunc(*bound, func(r apis.BoundResource) bool { return r.GroupResource() == resource.GroupResource() }); i >= 0 {
		(*bound)[i] = resource
	} else {
		*bound = append(*bound, resource)
	}
}

// strands says how a new definition would keep a workspace from reading objects that it has, or returns "".
func (s *Sharing) strands(pass *reconcile.Pass, workspace string, had apis.BoundResource, next *apiextensionsv1.CustomResourceDefinition) string {
	for _, object := range pass.Objects(storedAs(had), workspace, "") {
		stored, err := store.Glance[*metav1.PartialObjectMetadata](object)
		if err != nil {
			return fmt.Sprintf("cannot be checked against %s", object.Key.Local())
		}
		kind := stored.GroupVersionKind()
		_, dropped := apihelpers.GetSchemaForVersion(next, kind.Version)
		switch {
		case dropped != nil:
			return fmt.Sprintf("lacks version %s, in which %s is stored", kind.Version, object.Key.Local())
		case !slices.ContainsFunc(next.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served }):
			return fmt.Sprintf("serves no version in which %s could be read", object.Key.Local())
		case kind.Kind != next.Spec.Names.Kind:
			return fmt.Sprintf("has another kind than %s, which is a %s", object.Key.Local(), kind.Kind)
		case (object.Key.Namespace != "") != (next.Spec.Scope == apiextensionsv1.NamespaceScoped):
			return fmt.Sprintf("has another scope than %s", object.Key.Local())
		}
	}
	return ""
}
