package plugins

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	validatingpolicy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	"k8s.io/client-go/discovery"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// RegisterTypeChecks adds the controller that warns, in a validating policy's status, of expressions
// that do not fit the kinds which it matches.
func (e Environment) RegisterTypeChecks() {
	policies := reconcile.NewStored[*admissionv1.ValidatingAdmissionPolicy](e.Runtime, admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies"))
	reconcile.Manage(policies, reconcile.Manager[*admissionv1.ValidatingAdmissionPolicy]{Name: "policy type check", Reconcile: e.checkTypes})
}

func (e Environment) checkTypes(pass *reconcile.Pass, workspace string, policy *admissionv1.ValidatingAdmissionPolicy) error {
	client, err := discovery.NewDiscoveryClientForConfig(e.Runtime.Config(workspace))
	if err != nil {
		return err
	}
	// The schemas come from OpenAPI, and change only with the definitions that the mapper reads.
	checker := validatingpolicy.TypeChecker{
		SchemaResolver: &resolver.ClientDiscoveryResolver{Discovery: client},
		RestMapper:     mapper{catalog: e.Catalog, pass: pass, workspace: workspace},
	}
	policy.Status.ObservedGeneration = policy.Generation
	policy.Status.TypeChecking = &admissionv1.TypeChecking{ExpressionWarnings: checker.Check(policy)}
	return nil
}
