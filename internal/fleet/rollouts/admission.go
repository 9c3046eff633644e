package rollouts

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

type guard struct {
	*admission.Handler
	isHub func(context.Context) bool
}

// NewAdmission returns the check that only the hub writes the records of rollouts and the revisions that
// they own, whatever RBAC allows. Anyone else who could would pass a stage without approval.
func NewAdmission(isHub func(context.Context) bool) admission.ValidationInterface {
	return guard{admission.NewHandler(admission.Create, admission.Update, admission.Delete), isHub}
}

func (g guard) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	switch resource := request.GetResource().GroupResource(); {
	case resource == fleetv1.PlacementRolloutResource.GroupResource() && !g.isHub(ctx):
		return admission.NewForbidden(request, errors.New(`only the hub writes a rollout's record; steer it with "atoll rollout"`))
	case resource == fleetv1.PlacementRevisionResource.GroupResource() && !g.isHub(ctx) && (isOwned(request.GetObject()) || isOwned(request.GetOldObject())):
		return admission.NewForbidden(request, errors.New("only the hub writes a rollout's revisions; revisionHistoryLimit says how many it keeps"))
	}
	return nil
}

func isOwned(revision runtime.Object) bool {
	object, err := meta.Accessor(revision)
	return err == nil && object.GetLabels()[fleetv1.RolloutLabel] != ""
}
