package sharing

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/admit"
)

// validateSchema holds a new schema to the rules of a CustomResourceDefinition, and an old one to what it was.
func (s *Sharing) validateSchema(ctx context.Context, a admission.Attributes) error {
	schema, err := admit.Typed[*apisv1alpha1.APIResourceSchema](a.GetObject())
	if err != nil {
		return err
	}
	var problems field.ErrorList
	if a.GetOperation() == admission.Update {
		old, err := admit.Typed[*apisv1alpha1.APIResourceSchema](a.GetOldObject())
		if err != nil {
			return err
		}
		if !equality.Semantic.DeepEqual(old.Spec, schema.Spec) {
			problems = append(problems, field.Forbidden(field.NewPath("spec"), "a schema is immutable; make one with another prefix, and name that in the export"))
		}
	} else if s.catalog.IsBuiltInGroup(schema.Spec.Group) {
		return admission.NewForbidden(a, fmt.Errorf("the API group %q is built into every workspace", schema.Spec.Group))
	} else {
		problems = schemaProblems(ctx, schema)
	}
	if len(problems) > 0 {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), schema.Name, problems)
	}
	return nil
}

func schemaProblems(ctx context.Context, schema *apisv1alpha1.APIResourceSchema) field.ErrorList {
	var internal apiextensions.CustomResourceDefinition
	definition, err := schema.Definition()
	if err == nil {
		err = apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(definition, &internal, nil)
	}
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "versions"), field.OmitValueType{}, err.Error())}
	}
	problems := validation.ValidateCustomResourceDefinition(ctx, &internal)
	for _, problem := range problems {
		// Upstream names the fields of its internal type, which has what all versions share at the top.
		problem.Field = strings.NewReplacer("spec.validation.openAPIV3Schema", "spec.versions[*].schema", ".openAPIV3Schema", "").Replace(problem.Field)
	}
	if _, resource, _ := strings.Cut(schema.Name, "."); resource != definition.Name {
		problems = append(problems, field.Invalid(field.NewPath("metadata", "name"), schema.Name, "must be PREFIX."+definition.Name+", with no dot in the prefix"))
	}
	if config := internal.Spec.Conversion.WebhookClientConfig; config != nil && config.Service != nil {
		problems = append(problems, field.Forbidden(field.NewPath("spec", "conversion", "webhook", "clientConfig", "service"), "give the webhook's url"))
	}
	return problems
}
