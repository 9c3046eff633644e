package delivery

import (
	"context"
	"errors"

	"k8s.io/apiserver/pkg/admission"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

type ledgerGuard struct {
	*admission.Handler
	isHub func(context.Context) bool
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
