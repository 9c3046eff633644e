package credentials

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
)

// guard keeps the hub from doing for an author what the author may not do: write a request's Secret, or
// read an account's root Secret.
type guard struct {
	*admission.Handler
	authorizer authorizer.Authorizer
}

// NewAdmission returns the checks of requests and accounts whose spec is set or changed.
func NewAdmission(a authorizer.Authorizer) admission.ValidationInterface {
	return guard{admission.NewHandler(admission.Create, admission.Update), a}
}

func (g guard) Validate(ctx context.Context, write admission.Attributes, _ admission.ObjectInterfaces) error {
	if write.GetSubresource() != "" {
		return nil
	}
	switch write.GetResource().GroupResource() {
	case requestv1.RequestResource.GroupResource():
		return withNewSpec(write, func(spec requestv1.CredentialsRequestSpec) error { return g.checkRequest(ctx, write, spec) })
	case credentialsv1.AccountResource.GroupResource():
		return withNewSpec(write, func(spec credentialsv1.CloudAccountSpec) error { return g.checkAccount(ctx, write, spec) })
	default:
		return nil
	}
}

// withNewSpec checks the spec of a write, unless it stays as it was.
func withNewSpec[Spec any](write admission.Attributes, check func(Spec) error) error {
	specOf := func(object runtime.Object) any {
		if content, ok := object.(runtime.Unstructured); ok {
			return content.UnstructuredContent()["spec"]
		}
		return nil
	}
	content, _ := specOf(write.GetObject()).(map[string]any)
	if equality.Semantic.DeepEqual(any(content), specOf(write.GetOldObject())) {
		return nil
	}
	var spec Spec
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &spec); err != nil {
		return apierrors.NewBadRequest("spec: " + err.Error())
	}
	return check(spec)
}

func (g guard) checkRequest(ctx context.Context, write admission.Attributes, spec requestv1.CredentialsRequestSpec) error {
	if err := validateRequest(write.GetObject().(metav1.Object).GetName(), spec); err != nil {
		return err
	}
	ref := spec.SecretRef
	for verb, name := range map[string]string{"create": "", "update": ref.Name} {
		if authorize(ctx, g.authorizer, write.GetUserInfo(), verb, corev1.Resource("secrets"), ref.Namespace, name) != nil {
			return admission.NewForbidden(write, fmt.Errorf("spec.secretRef needs the right to create and update secrets in the namespace %s", ref.Namespace))
		}
	}
	// OpenShift stores any providerSpec, so one that is wrong fails in the status.
	asks, err := asksOf(spec)
	if err != nil {
		warning.AddWarning(ctx, "", err.Error())
		return nil
	}
	for _, unknown := range asks.Unknown {
		warning.AddWarning(ctx, "", "spec.providerSpec: "+unknown.Error())
	}
	return nil
}

func validateRequest(name string, spec requestv1.CredentialsRequestSpec) error {
	var errs field.ErrorList
	checkName := func(path *field.Path, value string, valid apivalidation.ValidateNameFunc) {
		if value == "" {
			errs = append(errs, field.Required(path, ""))
		} else if problems := valid(value, false); len(problems) > 0 {
			errs = append(errs, field.Invalid(path, value, problems[0]))
		}
	}
	checkName(field.NewPath("metadata", "name"), name, apivalidation.NameIsDNSSubdomain)
	path := field.NewPath("spec")
	checkName(path.Child("secretRef", "namespace"), spec.SecretRef.Namespace, apivalidation.ValidateNamespaceName)
	checkName(path.Child("secretRef", "name"), spec.SecretRef.Name, apivalidation.NameIsDNSSubdomain)
	for i, account := range spec.ServiceAccountNames {
		checkName(path.Child("serviceAccountNames").Index(i), account, apivalidation.ValidateServiceAccountName)
	}
	if strings.ContainsFunc(spec.CloudTokenPath, unicode.IsControl) {
		errs = append(errs, field.Invalid(path.Child("cloudTokenPath"), spec.CloudTokenPath, "must be one line of text"))
	}
	if platformOf(spec) == "" {
		errs = append(errs, field.Required(path.Child("providerSpec", "kind"), "it names the platform, as AWSProviderSpec does"))
	}
	if len(errs) > 0 {
		return apierrors.NewInvalid(requestv1.RequestKind.GroupKind(), name, errs)
	}
	return nil
}

func (g guard) checkAccount(ctx context.Context, write admission.Attributes, spec credentialsv1.CloudAccountSpec) error {
	if spec.Clusters != nil {
		path := field.NewPath("spec", "clusters", "labelSelector")
		if errs := metavalidation.ValidateLabelSelector(spec.Clusters.LabelSelector, metavalidation.LabelSelectorValidationOptions{}, path); len(errs) > 0 {
			return apierrors.NewInvalid(write.GetKind().GroupKind(), write.GetName(), errs)
		}
	}
	if ref := spec.SecretRef; ref != nil && authorize(ctx, g.authorizer, write.GetUserInfo(), "get", corev1.Resource("secrets"), ref.Namespace, ref.Name) != nil {
		return admission.NewForbidden(write, fmt.Errorf("setting spec needs the right to get the secret %s/%s, since the account decides who may use it", ref.Namespace, ref.Name))
	}
	return nil
}
