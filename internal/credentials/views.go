package credentials

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const largestProposal = 3 << 20

// view is one request for a live view.
type view struct {
	*Feature
	pass       *reconcile.Pass
	workspace  string
	authorizer authorizer.Authorizer
}

// Routes returns the handlers of the live views, by their patterns within a workspace.
func (f *Feature) Routes(a authorizer.Authorizer) map[string]http.Handler {
	return map[string]http.Handler{
		http.MethodGet + " " + report.ListPath: serve(f, a, func(v view, r *http.Request) (report.List, error) {
			return v.list(r.URL.Query().Get(report.NamespaceParameter))
		}),
		http.MethodPost + " " + report.PlanPath: serve(f, a, func(v view, r *http.Request) (report.Plan, error) {
			var proposal requestv1.CredentialsRequest
			if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, largestProposal)).Decode(&proposal); err != nil {
				return report.Plan{}, apierrors.NewBadRequest("reading the request: " + err.Error())
			}
			return v.preview(&proposal)
		}),
	}
}

func serve[T any](f *Feature, a authorizer.Authorizer, answer func(view, *http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		workspace := store.WorkspaceFrom(r.Context())
		var result T
		pass, err := f.runtime.Settled(r.Context(), workspace)
		if err != nil {
			err = apierrors.NewServiceUnavailable(err.Error())
		} else {
			result, err = answer(view{f, pass, workspace, a}, r)
		}
		if err = cmp.Or(err, pass.Doubt()); err != nil {
			status := responsewriters.ErrorToAPIStatus(err)
			responsewriters.WriteRawJSON(int(status.Code), status, w)
			return
		}
		responsewriters.WriteRawJSON(http.StatusOK, result, w)
	})
}

// check returns an error unless the user may do something with the requests of a namespace.
func (v view) check(verb, namespace string) error {
	user, _ := request.UserFrom(v.pass)
	return authorize(v.pass, v.authorizer, user, verb, requestv1.RequestResource.GroupResource(), namespace, "")
}

func (v view) list(namespace string) (report.List, error) {
	list := report.List{Identities: []report.Identity{}}
	if err := v.check("list", namespace); err != nil {
		return list, err
	}
	shown := map[string]bool{}
	for _, key := range v.pass.Keys(v.requests.Resource(), v.workspace, namespace) {
		for at, s := range v.standingsOf.List(v.pass, key) {
			p, _ := v.plans.Get(v.pass, at)
			entry := report.Identity{
				Namespace: key.Namespace, Request: key.Name, Cluster: at.cluster, Secret: p.slot.secret.Local(), Account: p.account,
				Mode: p.terms.mode, State: s.state, Message: s.trouble.message, Upkeep: s.upkeep,
			}
			if r, ok := v.records.Get(v.pass, p.key().stored()); ok {
				shown[r.Name] = true
				v.describe(&entry, p, r)
			}
			list.Identities = append(list.Identities, entry)
		}
	}
	for _, r := range v.records.List(v.pass, v.workspace, "") {
		if shown[r.Name] || namespace != "" && r.Request.Namespace != namespace {
			continue
		}
		entry := report.Identity{
			Namespace: r.Request.Namespace, Request: r.Request.Name, Cluster: r.Cluster, Secret: r.Secret.in("").Local(), Account: r.Account,
			Mode: map[method]credentialsv1.Mode{byKey: credentialsv1.Mint, byRoot: credentialsv1.Passthrough, byToken: credentialsv1.ShortLived, byRole: credentialsv1.ShortLived}[r.Method], State: report.Kept,
		}
		if v.fateOf(v.pass, v.workspace, r) == revoke {
			entry.State = report.Revoking
		}
		v.describe(&entry, plan{}, r)
		list.Identities = append(list.Identities, entry)
	}
	slices.SortStableFunc(list.Identities, func(a, b report.Identity) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Request, b.Request), cmp.Compare(a.Cluster, b.Cluster))
	})
	return list, nil
}

// describe adds what a record knows to an entry.
func (v view) describe(entry *report.Identity, p plan, r *record) {
	entry.Name = r.Identity.Name
	entry.Message = cmp.Or(entry.Message, v.revocationFailure(v.pass, v.workspace, r))
	if r.Key == nil {
		return
	}
	due := rotationDue(p, r)
	entry.KeyCreated = r.Key.Created
	entry.Rotating = p.method == byKey && !p.deleting && (r.Next != nil || r.Old != nil || !due.IsZero() && !due.After(time.Now()))
	if places := v.lacking(v.pass, v.workspace, r); entry.Rotating && r.Old != nil && len(places) > 0 {
		entry.Message = cmp.Or(entry.Message, "the old key stays until the new one is seen in "+some(places, ", "))
	}
}
