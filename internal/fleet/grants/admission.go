package grants

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/admit"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

type guard struct {
	*admission.Handler
	feature *Feature
	isHub   func(context.Context) bool
}

// Admission returns the check that grants are valid, and that what they put in a team's workspace is
// read-only whatever RBAC allows. isHub tells the hub's own requests.
func (f *Feature) Admission(isHub func(context.Context) bool) admission.ValidationInterface {
	return guard{admission.NewHandler(admission.Create, admission.Update, admission.Delete), f, isHub}
}

func (g guard) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if g.isHub(ctx) {
		return nil
	}
	switch request.GetResource().GroupResource() {
	case fleetv1.ClusterGrantResource.GroupResource():
		return g.checkGrant(ctx, request)
	case fleetv1.ClusterResource.GroupResource():
		return checkCluster(request)
	case catalog.Definitions.GroupResource():
		if old, err := meta.Accessor(request.GetOldObject()); err == nil && offeredBy(old) != "" {
			return admission.NewForbidden(request, fmt.Errorf("it is offered by a ClusterGrant of workspace %s, and is read-only here", offeredBy(old)))
		}
	}
	return nil
}

func (g guard) checkGrant(ctx context.Context, request admission.Attributes) error {
	if request.GetOperation() == admission.Delete || request.GetSubresource() != "" {
		return nil
	}
	grant, err := admit.Typed[*fleetv1.ClusterGrant](request.GetObject())
	if err != nil {
		return err
	}
	ownerPath := g.feature.directory.PathOf(g.feature.runtime.View(ctx), store.WorkspaceFrom(ctx))
	if mistakes := validate(grant.Spec, ownerPath); len(mistakes) > 0 {
		return apierrors.NewInvalid(request.GetKind().GroupKind(), grant.Name, mistakes)
	}
	if len(grant.Spec.Workspaces.Paths) == 0 {
		warning.AddWarning(ctx, "", fmt.Sprintf("spec.workspaces has no paths, so whoever can create a workspace anywhere below this one can label it to match; "+
			"paths: [%q] keeps the grant to this workspace's children", ownerPath+allChildren))
	}
	return nil
}

func checkCluster(request admission.Attributes) (err error) {
	old, next := &fleetv1.Cluster{}, &fleetv1.Cluster{}
	if request.GetOldObject() != nil {
		if old, err = admit.Typed[*fleetv1.Cluster](request.GetOldObject()); err != nil {
			return err
		}
	}
	if request.GetObject() != nil {
		if next, err = admit.Typed[*fleetv1.Cluster](request.GetObject()); err != nil {
			return err
		}
	}
	switch {
	case old.Spec.GrantedBy != "" && !equality.Semantic.DeepEqual(ownersPart(old), ownersPart(next)):
		return admission.NewForbidden(request, fmt.Errorf("it is granted by workspace %s, and is read-only here but for pausing this workspace's own deliveries", old.Spec.GrantedBy))
	case old.Spec.GrantedBy != next.Spec.GrantedBy:
		return admission.NewForbidden(request, errors.New("only the hub sets spec.grantedBy; a ClusterGrant in the cluster's own workspace makes such a Cluster"))
	}
	return nil
}

// ownersPart clears what a team may change on a granted Cluster, and what changes with any write.
func ownersPart(cluster *fleetv1.Cluster) *fleetv1.Cluster {
	part := cluster.DeepCopy()
	part.Spec.Paused, part.ResourceVersion, part.Generation, part.ManagedFields = false, "", 0, nil
	delete(part.Annotations, fleetv1.PausedAnnotation)
	return part
}
