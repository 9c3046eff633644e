package propagation

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/why"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// inquiry is one request for an explanation. It shows a user only what that user could read through the API.
type inquiry struct {
	*Propagation

	view       *reconcile.Pass
	workspace  string
	authorizer authorizer.Authorizer
}

// subject is a federated object of which some part exists, by the key of that part.
type subject struct {
	kinds.Type

	part kinds.Resource
	key  store.Key
}

// Why explains a federated object, when asked for any of its parts or for its plain kind. Other requests go to next.
func (p *Propagation) Why(a authorizer.Authorizer, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		workspace, query := store.WorkspaceFrom(r.Context()), r.URL.Query()
		if r.Method != http.MethodGet || !p.workspaces.Has(p.runtime.View(r.Context()), workspace) {
			next.ServeHTTP(w, r)
			return
		}
		view, err := p.runtime.Settled(r.Context(), workspace)
		if err != nil {
			respond(w, nil, apierrors.NewServiceUnavailable(err.Error()))
			return
		}
		q := inquiry{p, view, workspace, a}
		found := q.find(query.Get(why.KindParameter), query.Get(why.NamespaceParameter), query.Get(why.NameParameter))
		switch {
		case len(found) == 0:
			next.ServeHTTP(w, r)
		case !found[0].OfNamespaces() && found[0].key.Namespace != metav1.NamespaceDefault && found[0].key != found[len(found)-1].key:
			respond(w, nil, apierrors.NewBadRequest(fmt.Sprintf("several namespaces have a federated object named %q; choose one with -n", found[0].key.Name)))
		default:
			respond(w, q.explain(found[0]), nil)
		}
	})
}

// find returns the subjects that a command line may mean: those in default first, and templates before other parts.
func (q inquiry) find(kind, namespace, name string) (found []subject) {
	all, _ := q.types.All(q.view, q.workspace)
	for _, t := range all {
		if !slices.ContainsFunc(append(t.Parts(), t.Target), func(r kinds.Resource) bool { return q.means(kind, r) }) {
			continue
		}
		for _, part := range t.Parts() {
			within := namespace
			if !t.Target.Namespaced {
				within = ""
			}
			for _, key := range q.view.Keys(stored.At(part), q.workspace, within) {
				if key.Name == name && q.may("get", part.GroupResource(), key) && (part == t.Template || !q.means(kind, t.Target) || !q.isPlaced(t.Type, key)) {
					found = append(found, subject{t.Type, part, key})
				}
			}
		}
	}
	rank := func(s subject) string {
		return fmt.Sprint(s.key.Namespace != metav1.NamespaceDefault, s.key.Namespace, s.part != s.Template)
	}
	slices.SortStableFunc(found, func(a, b subject) int { return cmp.Compare(rank(a), rank(b)) })
	return found
}

// isPlaced reports whether a plain object that has no template is wanted all the same, by a Placement.
func (q inquiry) isPlaced(t kinds.Type, key store.Key) bool {
	_, hasTemplate := q.intents.Get(q.view, q.templateOf(t, key))
	object := delivery.ObjectID{GroupKind: t.Target.GroupKind(), Namespace: key.Namespace, Name: key.Name}
	return !hasTemplate && len(q.delivery.ReportsOf(q.view, delivery.Subject{Workspace: q.workspace, Object: object})) > 0
}

// means reports whether text, as kubectl takes it, names a kind.
func (q inquiry) means(text string, kind kinds.Resource) bool {
	name, group, qualified := strings.Cut(strings.ToLower(text), ".")
	served, _ := q.catalog.KindServedAs(q.view, q.workspace, kind.GroupResource())
	return (name == strings.ToLower(kind.Kind) || name == kind.Plural || slices.Contains(served.ShortNames, name)) &&
		(!qualified || group == kind.Group || group == kind.Version+"."+kind.Group)
}

func (q inquiry) may(verb string, resource schema.GroupResource, key store.Key) bool {
	user, _ := request.UserFrom(q.view)
	decision, _, _ := q.authorizer.Authorize(q.view, authorizer.AttributesRecord{
		User: user, Verb: verb, ResourceRequest: true, APIGroup: resource.Group, Resource: resource.Resource, Namespace: key.Namespace, Name: key.Name,
	})
	return decision == authorizer.DecisionAllow
}

func (q inquiry) explain(s subject) why.Explanation {
	in, resolved := q.intents.Get(q.view, q.templateOf(s.Type, s.key))
	if !resolved {
		cause := "it is being deleted"
		if s.part != s.Template {
			cause = cmp.Or(q.match(q.view, s.Type, s.key).Message, "its template is being deleted")
		}
		return why.Explanation{Summary: federated.Title(s.part, s.key.Namespace, s.key.Name) + " sends nothing: " + cause}
	}
	known, _ := q.settings.Get(q.view, q.workspace)
	explanation := why.Explanation{Placements: []string{in.String() + " federates it"}}
	switch {
	case in.Type.Template != in.Type.Target:
	case in.Placement.Clusters == nil:
		explanation.Placements[0] = "it holds a template and has no " + in.Type.Placement.Kind + ", so it goes everywhere"
	default:
		explanation.Placements[0] = "the " + in.Type.Placement.Kind + " of its name places it"
	}
	if in.shares != nil {
		explanation.Placements = append(explanation.Placements, "its ReplicaSchedulingPreference chooses the clusters")
	}
	var delivered, passedOver []why.Whereabouts
	outcomes := q.outcomes(q.view, q.workspace, known, in)
	for _, o := range outcomes {
		if o.Status != "" {
			explanation.Clusters = append(explanation.Clusters, why.Whereabouts{Cluster: o.Name, State: o.Status, Detail: o.Message})
			continue
		}
		if share, divided := in.shares[o.Name]; divided {
			o.notes = append([]string{fmt.Sprint("replicas: ", share)}, o.notes...)
		}
		delivered = append(delivered, why.Whereabouts{Cluster: o.Name, State: string(delivery.Delivered), Detail: strings.Join(o.notes, "; ")})
	}
	if in.reason == "" && q.may("list", fleetv1.ClusterResource.GroupResource(), store.Key{}) {
		passedOver = passOver(in, known.clusters, outcomes)
	}
	explanation.Clusters = slices.Concat(explanation.Clusters, delivered, passedOver)
	verdict := fmt.Sprintf("is delivered to %d of its %d clusters", len(delivered), len(in.selected)+len(in.held))
	switch {
	case in.reason != "":
		verdict = "is not propagated: " + in.message
	case len(in.selected)+len(in.held) == 0:
		verdict = "goes nowhere: " + whyNowhere(in)
	}
	explanation.Summary = in.object().String() + " " + verdict
	return explanation
}

// passOver returns a row for each cluster that has no outcome, and for each name that is no cluster's.
func passOver(in intent, clusters []federated.Cluster, outcomes []outcome) (rows []why.Whereabouts) {
	placed, _ := federated.Select(in.Placement, clusters)
	for _, cluster := range clusters {
		row := why.Whereabouts{Cluster: cluster.Name, State: "NotSelected", Detail: "its placement does not select it"}
		if slices.Contains(federated.Names(placed), cluster.Name) {
			row.Detail = "its FederatedNamespace does not go there"
		}
		if !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Name == cluster.Name }) {
			rows = append(rows, row)
		}
	}
	for _, named := range in.Placement.Clusters {
		if !slices.Contains(federated.Names(clusters), named.Name) {
			rows = append(rows, why.Whereabouts{Cluster: named.Name, State: "NotJoined", Detail: "its placement names it, but no cluster has that name"})
		}
	}
	return rows
}
