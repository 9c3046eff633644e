package placements

import (
	"io"
	"net/http"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// view is one request for a live view. It shows a user only what that user could read through the API.
type view struct {
	*Feature
	pass       *reconcile.Pass
	workspace  string
	query      url.Values
	body       io.Reader
	authorizer authorizer.Authorizer
}

// Routes returns the handlers of the live views, by their paths within a workspace.
func (f *Feature) Routes(a authorizer.Authorizer) map[string]http.Handler {
	return map[string]http.Handler{
		report.StatusPath:      serve(f, a, http.MethodGet, (*view).status),
		report.WhyPath:         serve(f, a, http.MethodGet, (*view).why),
		report.DiffPath:        serve(f, a, http.MethodPost, (*view).diff),
		report.DefinitionsPath: serve(f, a, http.MethodGet, (*view).definitions),
	}
}

func serve[T any](f *Feature, a authorizer.Authorizer, method string, answer func(*view) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != method {
			writeError(w, apierrors.NewMethodNotSupported(fleetv1.PlacementResource.GroupResource(), r.Method))
			return
		}
		workspace := store.WorkspaceFrom(r.Context())
		pass, err := f.runtime.Settled(r.Context(), workspace)
		if err != nil {
			writeError(w, apierrors.NewServiceUnavailable(err.Error()))
			return
		}
		result, err := answer(&view{Feature: f, pass: pass, workspace: workspace, query: r.URL.Query(), body: r.Body, authorizer: a})
		if err == nil {
			err = pass.Doubt()
		}
		if err != nil {
			writeError(w, err)
			return
		}
		responsewriters.WriteRawJSON(http.StatusOK, result, w)
	})
}

func writeError(w http.ResponseWriter, err error) {
	status := responsewriters.ErrorToAPIStatus(err)
	responsewriters.WriteRawJSON(int(status.Code), status, w)
}

func notFound(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: message,
	}}
}

// check returns an error unless the user may get the named object or, without a name, list them all.
func (v *view) check(resource schema.GroupResource, namespace, name string) error {
	if name == "" {
		return v.may("list", resource, namespace, name)
	}
	return v.may("get", resource, namespace, name)
}

func (v *view) may(verb string, resource schema.GroupResource, namespace, name string) error {
	user, _ := request.UserFrom(v.pass)
	attributes := authorizer.AttributesRecord{
		User: user, Verb: verb, ResourceRequest: true, APIGroup: resource.Group, Resource: resource.Resource, Namespace: namespace, Name: name,
	}
	decision, reason, _ := v.authorizer.Authorize(v.pass, attributes)
	if decision == authorizer.DecisionAllow {
		return nil
	}
	return responsewriters.ForbiddenStatusError(attributes, reason)
}

func (v *view) checkPlacements(namespace, name string) error {
	return v.check(fleetv1.PlacementResource.GroupResource(), namespace, name)
}

// maySee reports whether the user may read a placement, by its name if that was asked for.
func (v *view) maySee(p placement, name string) bool {
	return v.check(resourceOf(p.Namespace).GroupResource(), p.Namespace, name) == nil
}

// asked returns the plans of the placements that the query names and the user may see. A namespace also
// names the ClusterPlacements that send something in it.
func (v *view) asked() (placements []placement, plans []plan) {
	namespace, name := v.query.Get(report.NamespaceParameter), v.query.Get(report.NameParameter)
	for _, p := range v.placementsIn(v.pass, v.workspace, namespace) {
		key := keyOf(v.workspace, p.Placement)
		plan, planned := v.plans.Get(v.pass, key)
		named := name == p.Name || name == "" && (namespace == "" || p.whole == nil || v.homes.Has(v.pass, home{key, namespace}))
		if planned && plan.uid == p.UID && named && v.maySee(p, name) {
			placements, plans = append(placements, p), append(plans, plan)
		}
	}
	return placements, plans
}

func (v *view) status() (report.Status, error) {
	namespace, name := v.query.Get(report.NamespaceParameter), v.query.Get(report.NameParameter)
	denied := v.checkPlacements(namespace, name)
	visible := func(in string) bool { return denied == nil || namespace == "" && v.checkPlacements(in, name) == nil }

	var status report.Status
	placements, plans := v.asked()
	for i, p := range placements {
		surveyed := v.survey(v.pass, plans[i].key, plans[i], everyCopy)
		summary := summarise(p.Placement, surveyed)
		if v.query.Has(report.BriefParameter) {
			summary.Findings = brief(summary.Findings)
		}
		if cluster := v.query.Get(report.ClusterParameter); cluster != "" {
			if narrow(&summary, cluster); name != "" {
				summary.Copies = v.copiesOn(surveyed, cluster)
			}
		}
		if p.whole != nil {
			summary.ClusterObject = p.whole.DeepCopy()
			summary.ClusterObject.Status = summary.Object.Status
		}
		status.Placements = append(status.Placements, summary)
	}
	if len(status.Placements) == 0 && denied != nil {
		return status, denied
	}
	if name == "" {
		status.Leftovers = v.unreported(status.Placements, namespace, visible)
	}
	return status, nil
}

// unreported returns the leftovers that none of these Placements tells of.
func (v *view) unreported(placements []report.Placement, namespace string, visible func(namespace string) bool) []report.Finding {
	var findings []report.Finding
	for _, leftover := range v.delivery.Leftovers(v.pass, v.workspace, namespace) {
		told := slices.ContainsFunc(placements, func(p report.Placement) bool { return answersFor(p.Object.Namespace, p.Object.UID, leftover) })
		if !told && visible(leftover.Copy.Object.Home()) {
			findings = append(findings, leftoverFinding(leftover))
		}
	}
	return findings
}
