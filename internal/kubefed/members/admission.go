package members

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

type guard struct {
	*admission.Handler

	runtime    *reconcile.Runtime
	workspaces stored.Workspaces
	authorizer authorizer.Authorizer
	isHub      func(context.Context) bool
}

// NewAdmission returns the check that whoever registers a member could have written its Cluster, since the hub
// does that with its own rights, and that nobody deletes what the hub would only make again. isHub tells its own requests.
func NewAdmission(r *reconcile.Runtime, workspaces stored.Workspaces, a authorizer.Authorizer, isHub func(context.Context) bool) admission.ValidationInterface {
	return guard{admission.NewHandler(admission.Create, admission.Update, admission.Delete), r, workspaces, a, isHub}
}

func (g guard) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	switch {
	case g.isHub(ctx):
		return nil
	case request.GetOperation() == admission.Delete:
		return g.checkDeletion(ctx, request)
	default:
		return g.checkRegistration(ctx, request)
	}
}

func (g guard) checkDeletion(ctx context.Context, request admission.Attributes) error {
	old, isCustom := request.GetOldObject().(*unstructured.Unstructured)
	if !isCustom || isWritten(old) || !g.workspaces.Has(g.runtime.View(ctx), store.WorkspaceFrom(ctx)) {
		return nil
	}
	switch request.GetResource().GroupResource() {
	case fleetv1.ClusterResource.GroupResource():
		return admission.NewForbidden(request, fmt.Errorf("it was made from %s, and goes when that is deleted", old.GetAnnotations()[sourceAnnotation]))
	case kinds.KubeFedClusters.GroupResource():
		return admission.NewForbidden(request, fmt.Errorf(`it only shows the Cluster of its name, and goes with that; use "atoll cluster unjoin %s"`, old.GetName()))
	}
	return nil
}

func (g guard) checkRegistration(ctx context.Context, request admission.Attributes) error {
	resource := request.GetResource().GroupResource()
	object, isCustom := request.GetObject().(*unstructured.Unstructured)
	registers := slices.ContainsFunc([]kinds.Resource{kinds.KubeFedClusters, kinds.FederatedClusters, kinds.RegistryClusters},
		func(kind kinds.Resource) bool { return kind.GroupResource() == resource })
	if !isCustom || !registers || request.GetSubresource() != "" || !g.workspaces.Has(g.runtime.View(ctx), store.WorkspaceFrom(ctx)) {
		return nil
	}
	if old, had := request.GetOldObject().(*unstructured.Unstructured); had && isWritten(old) == isWritten(object) && equality.Semantic.DeepEqual(old.Object["spec"], object.Object["spec"]) {
		return nil
	}
	secrets := authorizer.AttributesRecord{Verb: "get", Resource: "secrets", Namespace: request.GetNamespace()}
	if resource == kinds.RegistryClusters.GroupResource() {
		// A FederatedCluster in any namespace may name it.
		secrets.Namespace = ""
	}
	for _, needed := range []authorizer.AttributesRecord{{Verb: "create", APIGroup: fleetv1.GroupName, Resource: fleetv1.ClusterResource.Resource}, secrets} {
		needed.User, needed.ResourceRequest = request.GetUserInfo(), true
		if decision, _, _ := g.authorizer.Authorize(ctx, needed); decision != authorizer.DecisionAllow {
			return admission.NewForbidden(request, fmt.Errorf("it needs the right to %s %s, since the hub makes a Cluster of it and sends a token to its endpoint", needed.Verb, needed.Resource))
		}
	}
	spec, _ := object.Object["spec"].(map[string]any)
	if spec["proxyURL"] != nil && spec["proxyURL"] != "" {
		warning.AddWarning(ctx, "", "spec.proxyURL is not used: the hub dials the endpoint itself")
	}
	if disabled, _ := spec["disabledTLSValidations"].([]any); len(disabled) > 0 {
		warning.AddWarning(ctx, "", "spec.disabledTLSValidations is not used: the hub always verifies the member's certificate")
	}
	return nil
}
