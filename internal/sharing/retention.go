package sharing

import (
	"encoding/json"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// retention finds the schema with a UID, and who refers to it.
type retention struct {
	schemas  *reconcile.Index[string, store.Key, *apisv1alpha1.APIResourceSchema]
	exports  *reconcile.Index[string, store.Key, *apis.APIExport]
	bindings *reconcile.Index[string, store.Key, *apis.APIBinding]
}

func (s *Sharing) addRetention() {
	s.retention = retention{
		schemas: reconcile.NewStoredIndex(s.schemas, func(_ store.Key, schema *apisv1alpha1.APIResourceSchema) []string {
			return []string{string(schema.UID)}
		}),
		exports:  reconcile.NewStoredIndex(s.exports, func(_ store.Key, e *apis.APIExport) []string { return schemaUIDs(e.Status.ServedResources) }),
		bindings: reconcile.NewStoredIndex(s.bindings, func(_ store.Key, b *apis.APIBinding) []string { return schemaUIDs(b.Status.BoundResources) }),
	}
	reconcile.Register(s.runtime, reconcile.Controller[store.Key]{Name: "retained schema", Run: s.release}, s.catalog.Retained)
}

func schemaUIDs(resources []apis.BoundResource) []string {
	uids := make([]string, len(resources))
	for i, resource := range resources {
		uids[i] = resource.Schema.UID
	}
	return uids
}

// retain returns the copy of a schema, which it makes if there is none. The caller holds referring.
func (s *Sharing) retain(pass *reconcile.Pass, schema *apisv1alpha1.APIResourceSchema) (*apiextensionsv1.CustomResourceDefinition, error) {
	key := catalog.RetainedKey(string(schema.UID))
	if retained, exists := s.catalog.Retained.Get(pass, key); exists {
		return retained, nil
	}
	definition, err := schema.Definition()
	if err != nil {
		return nil, err
	}
	definition.UID, definition.Generation = schema.UID, 1
	catalog.Establish(definition)
	value, err := json.Marshal(definition)
	if err == nil {
		_, err = s.runtime.Store().Put(pass, s.catalog.Retained.Resource(), key, value, 0)
	}
	if errors.Is(err, store.ErrChanged) {
		// Another export of the same schema made it.
		err = nil
	}
	return definition, err
}

// release removes the copy of a schema that is gone, and that no export serves and no binding has. While the schema
// exists, an export whose status cannot be written would make the copy again at once, without end.
func (s *Sharing) release(pass *reconcile.Pass, key store.Key) error {
	retained := pass.Object(s.catalog.Retained.Resource(), key)
	if retained == nil || s.retention.schemas.Has(pass, key.Name) || s.retention.exports.Has(pass, key.Name) || s.retention.bindings.Has(pass, key.Name) {
		return nil
	}
	s.referring.Lock()
	defer s.referring.Unlock()
	if err := pass.Confirm(); err != nil {
		return err
	}
	if err := pass.Discard([]*store.Object{retained}); err != nil {
		return err
	}
	// Whoever gets the lock next must not find the copy.
	return s.runtime.Store().CatchUp(pass)
}
