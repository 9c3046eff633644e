// Package apis does what the "atoll api" commands ask: it publishes definitions as an export, binds one, and
// gathers who binds what.
package apis

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	kjson "sigs.k8s.io/json"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
)

// ReadSchemas returns a schema for each CustomResourceDefinition in some files, named after its content, and the
// kinds and names of the other objects there.
func ReadSchemas(files resource.FilenameOptions) (schemas []*apisv1alpha1.APIResourceSchema, others []string, err error) {
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &files).Flatten().Do().Infos()
	if err != nil {
		return nil, nil, err
	}
	for _, info := range infos {
		object := info.Object.(*unstructured.Unstructured)
		if object.GetKind() != "CustomResourceDefinition" {
			others = append(others, strings.ToLower(object.GetKind())+"/"+object.GetName())
			continue
		}
		schema, err := schemaOf(object)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: customresourcedefinition %s: %w", info.Source, object.GetName(), err)
		}
		switch i := slices.IndexFunc(schemas, func(s *apisv1alpha1.APIResourceSchema) bool { return resourceOf(s) == resourceOf(schema) }); {
		case i < 0:
			schemas = append(schemas, schema)
		case schemas[i].Name != schema.Name:
			return nil, nil, fmt.Errorf("%s: %s is defined twice, differently", info.Source, resourceOf(schema))
		}
	}
	if len(schemas) == 0 {
		return nil, nil, errors.New("there is no CustomResourceDefinition in " + strings.Join(files.Filenames, ", "))
	}
	return schemas, others, nil
}

func schemaOf(object *unstructured.Unstructured) (*apisv1alpha1.APIResourceSchema, error) {
	if want := apiextensionsv1.SchemeGroupVersion.String(); object.GetAPIVersion() != want {
		return nil, fmt.Errorf("its apiVersion is %s, and must be %s", object.GetAPIVersion(), want)
	}
	// An exported file may have what a server added.
	delete(object.Object, "status")
	var definition apiextensionsv1.CustomResourceDefinition
	text, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	unknown, err := kjson.UnmarshalStrict(text, &definition)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, err
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&definition)
	schema, err := apisv1alpha1.SchemaOf(&definition)
	if err != nil {
		return nil, err
	}
	content, err := json.Marshal(schema)
	sum := sha256.Sum256(content)
	schema.Name = fmt.Sprintf("v%x.%s", sum[:5], resourceOf(schema))
	return schema, err
}

func resourceOf(s *apisv1alpha1.APIResourceSchema) schema.GroupResource {
	return schema.GroupResource{Group: s.Spec.Group, Resource: s.Spec.Names.Plural}
}
