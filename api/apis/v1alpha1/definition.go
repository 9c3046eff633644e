package v1alpha1

import (
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Definition returns the CustomResourceDefinition that the schema stands for, with its defaults.
func (s *APIResourceSchema) Definition() (*apiextensionsv1.CustomResourceDefinition, error) {
	spec := s.Spec.DeepCopy()
	definition := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: spec.Names.Plural + "." + spec.Group},
		Spec:       apiextensionsv1.CustomResourceDefinitionSpec{Group: spec.Group, Names: spec.Names, Scope: spec.Scope, Conversion: spec.Conversion},
	}
	if approval, ok := s.Annotations[apiextensionsv1.KubeAPIApprovedAnnotation]; ok {
		metav1.SetMetaDataAnnotation(&definition.ObjectMeta, apiextensionsv1.KubeAPIApprovedAnnotation, approval)
	}
	for _, v := range spec.Versions {
		validation := &apiextensionsv1.CustomResourceValidation{}
		if err := json.Unmarshal(v.Schema.Raw, &validation.OpenAPIV3Schema); err != nil {
			return nil, fmt.Errorf("the schema of version %s: %w", v.Name, err)
		}
		definition.Spec.Versions = append(definition.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: v.Name, Served: v.Served, Storage: v.Storage, Deprecated: v.Deprecated, DeprecationWarning: v.DeprecationWarning,
			Schema: validation, Subresources: v.Subresources, AdditionalPrinterColumns: v.AdditionalPrinterColumns, SelectableFields: v.SelectableFields,
		})
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(definition)
	return definition, nil
}

// SchemaOf returns the schema, as yet without a name, that stands for a CustomResourceDefinition.
func SchemaOf(definition *apiextensionsv1.CustomResourceDefinition) (*APIResourceSchema, error) {
	spec := definition.Spec.DeepCopy()
	s := &APIResourceSchema{Spec: APIResourceSchemaSpec{Group: spec.Group, Names: spec.Names, Scope: spec.Scope, Conversion: spec.Conversion}}
	if approval, ok := definition.Annotations[apiextensionsv1.KubeAPIApprovedAnnotation]; ok {
		metav1.SetMetaDataAnnotation(&s.ObjectMeta, apiextensionsv1.KubeAPIApprovedAnnotation, approval)
	}
	for _, v := range spec.Versions {
		if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			return nil, fmt.Errorf("version %s has no schema.openAPIV3Schema", v.Name)
		}
		raw, err := json.Marshal(v.Schema.OpenAPIV3Schema)
		if err != nil {
			return nil, fmt.Errorf("the schema of version %s: %w", v.Name, err)
		}
		s.Spec.Versions = append(s.Spec.Versions, APIResourceVersion{
			Name: v.Name, Served: v.Served, Storage: v.Storage, Deprecated: v.Deprecated, DeprecationWarning: v.DeprecationWarning,
			Schema: runtime.RawExtension{Raw: raw}, Subresources: v.Subresources, AdditionalPrinterColumns: v.AdditionalPrinterColumns, SelectableFields: v.SelectableFields,
		})
	}
	return s, nil
}
