package delivery

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/health"
)

type ledgerGuard struct {
	*admission.Handler
	isHub func(context.Context) bool
}

type ruleCheck struct {
	*admission.Handler
	rules *health.Rules
}

// NewRuleCheck returns the check that a HealthRule's expressions compile.
func (e *Engine) NewRuleCheck() admission.ValidationInterface {
	return ruleCheck{admission.NewHandler(admission.Create, admission.Update), e.rules}
}

func (c ruleCheck) Validate(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	object, isCustom := request.GetObject().(*unstructured.Unstructured)
	if !isCustom || request.GetResource().GroupResource() != fleetv1.HealthRuleResource.GroupResource() {
		return nil
	}
	var rule fleetv1.HealthRule
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &rule); err != nil {
		return err
	}
	if mistakes := c.rules.Validate(rule.Spec); len(mistakes) > 0 {
		return apierrors.NewInvalid(request.GetKind().GroupKind(), rule.Name, mistakes)
	}
	return nil
}

// NewAdmission returns the check that only the hub writes Ledgers, whatever RBAC allows. They decide
// what is deleted on members and which Jobs run. isHub tells the hub's own requests.
func NewAdmission(isHub func(context.Context) bool) admission.ValidationInterface {
	return ledgerGuard{admission.NewHandler(admission.Create, admission.Update, admission.Delete), isHub}
}

func (g ledgerGuard) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if request.GetResource().GroupResource() != fleetv1.LedgerResource.GroupResource() || g.isHub(ctx) {
		return nil
	}
	return admission.NewForbidden(request, errors.New("only the hub writes ledgers; one goes by itself once it has nothing left to remember"))
}
