// Package portable makes a CustomResourceDefinition fit for a workspace that only holds its objects for members.
package portable

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// Definition returns a copy that is marked as imported from source, and so is never delivered. A conversion
// webhook stays behind, so the copy of a definition that has one serves only the version that it stores.
func Definition(definition *apiextensionsv1.CustomResourceDefinition, source string) *apiextensionsv1.CustomResourceDefinition {
	annotations := map[string]string{fleetv1.ImportedAnnotation: source}
	if approval, ok := definition.Annotations[apiextensionsv1.KubeAPIApprovedAnnotation]; ok {
		annotations[apiextensionsv1.KubeAPIApprovedAnnotation] = approval
	}
	spec := *definition.Spec.DeepCopy()
	if spec.Conversion != nil && spec.Conversion.Strategy != apiextensionsv1.NoneConverter {
		spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
		for i, version := range spec.Versions {
			spec.Versions[i].Served = version.Storage
		}
	}
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: definition.Name, Annotations: annotations},
		Spec:       spec,
	}
}
