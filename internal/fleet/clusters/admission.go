package clusters

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// tokenGuard keeps a token from whoever may write Clusters but not read Secrets. The hub sends the
// token to the endpoint, so to choose the endpoint is to read the token.
type tokenGuard struct {
	*admission.Handler
	authorizer authorizer.Authorizer
}

// NewAdmission returns the check that whoever sets or changes a Cluster's connection may get its Secret.
func NewAdmission(a authorizer.Authorizer) admission.ValidationInterface {
	return &tokenGuard{Handler: admission.NewHandler(admission.Create, admission.Update), authorizer: a}
}

func (g *tokenGuard) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if request.GetResource().GroupResource() != fleetv1.ClusterResource.GroupResource() || request.GetSubresource() != "" {
		return nil
	}
	connection, err := connectionOf(request.GetObject())
	if err != nil || connection.SecretRef == (fleetv1.SecretReference{}) {
		return err
	}
	if request.GetOperation() == admission.Update {
		if old, err := connectionOf(request.GetOldObject()); err == nil && equality.Semantic.DeepEqual(old, connection) {
			return nil
		}
	}
	ref := connection.SecretRef
	decision, _, _ := g.authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: request.GetUserInfo(), Verb: "get", ResourceRequest: true,
		APIVersion: "v1", Resource: "secrets", Namespace: ref.Namespace, Name: ref.Name,
	})
	if decision != authorizer.DecisionAllow {
		return admission.NewForbidden(request, fmt.Errorf(
			"setting spec.connection needs the right to get the secret %s/%s, since the hub sends its token to the endpoint", ref.Namespace, ref.Name))
	}
	return nil
}

func connectionOf(object runtime.Object) (fleetv1.ClusterConnection, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return fleetv1.ClusterConnection{}, err
	}
	var cluster fleetv1.Cluster
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &cluster)
	return cluster.Spec.Connection, err
}
