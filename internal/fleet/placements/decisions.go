package placements

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// decisions holds the scheduler's choices, as they are proposed and as they are stored.
type decisions struct {
	stored *reconcile.Stored[*fleetv1.Decision]
	// proposals are what the Decisions should hold. One without a proposal is deleted.
	proposals *reconcile.Table[store.Key, fleetv1.DecisionSpec]
	// remarks are what the derivations that propose have to say in a placement's status.
	remarks   *reconcile.Table[remarkKey, []report.Finding]
	remarksOn *reconcile.Index[store.Key, remarkKey, []report.Finding]
}

// remarkKey names the remarks about one object's scheduling, or without one about a release's hooks.
type remarkKey struct {
	placement store.Key
	object    delivery.ObjectID
	division  bool
}

func newDecisions(r *reconcile.Runtime) decisions {
	d := decisions{
		stored:    reconcile.NewStored[*fleetv1.Decision](r, fleetv1.DecisionResource),
		proposals: reconcile.NewTable[store.Key](r, sameDecision),
		remarks:   reconcile.NewTable[remarkKey, []report.Finding](r, nil),
	}
	d.remarksOn = reconcile.NewIndex(d.remarks, func(key remarkKey, _ []report.Finding) []store.Key { return []store.Key{key.placement} })
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "decisions", Run: d.keep}, d.proposals, d.stored)
	return d
}

func sameDecision(a, b fleetv1.DecisionSpec) bool { return equality.Semantic.DeepEqual(a, b) }

// decided returns a stored decision, or an empty one.
func (d decisions) decided(pass *reconcile.Pass, key store.Key) fleetv1.DecisionSpec {
	if decision, ok := d.stored.Get(pass, key); ok {
		return decision.Spec
	}
	return fleetv1.DecisionSpec{}
}

// propose asks for a decision to be stored, and reports whether it is.
func (d decisions) propose(pass *reconcile.Pass, key store.Key, spec fleetv1.DecisionSpec) bool {
	d.proposals.Put(pass, key, spec)
	return sameDecision(spec, d.decided(pass, key))
}

// keep stores one proposal.
func (d decisions) keep(pass *reconcile.Pass, key store.Key) error {
	spec, proposed := d.proposals.Get(pass, key)
	decision, exists := d.stored.Get(pass, key)
	if proposed == exists && (!exists || sameDecision(spec, decision.Spec)) {
		return nil
	}
	// Halfway through the derivations, a proposal may rest on some of a change, or be missing.
	err := pass.Confirm(key.Workspace)
	switch {
	case err != nil:
	case !proposed:
		err = d.stored.Delete(pass, key.Workspace, decision)
	case !exists:
		_, err = d.stored.Create(pass, key.Workspace, &fleetv1.Decision{ObjectMeta: metav1.ObjectMeta{Name: key.Name}, Spec: spec})
	default:
		_, err = d.stored.Update(pass, key.Workspace, &fleetv1.Decision{ObjectMeta: decision.ObjectMeta, Spec: spec})
	}
	return err
}

// decisionKey returns the key of the decision of a kind about a subject.
func decisionKey(workspace, kind string, subject ...any) store.Key {
	return store.Key{Workspace: workspace, Name: kind + "-" + digest(subject...)}
}

func digest(values ...any) string {
	encoded, _ := json.Marshal(values) // Plain values always encode.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:12])
}

func waitingFor(object, message string) report.Finding {
	return report.Finding{Level: report.Waiting, Reason: fleetv1.ReasonProgressing, Object: object, Message: message}
}

type decisionGuard struct {
	*admission.Handler
	isHub func(context.Context) bool
}

// NewDecisionGuard returns the check that only the hub writes Decisions, whatever RBAC allows. They say
// where replicas run and which Jobs have. isHub tells the hub's own requests.
func NewDecisionGuard(isHub func(context.Context) bool) admission.ValidationInterface {
	return decisionGuard{admission.NewHandler(admission.Create, admission.Update, admission.Delete), isHub}
}

func (g decisionGuard) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	if request.GetResource().GroupResource() != fleetv1.DecisionResource.GroupResource() || g.isHub(ctx) {
		return nil
	}
	return admission.NewForbidden(request, errors.New("only the hub writes decisions; to have one made afresh, annotate its placement with "+fleetv1.RebalanceAnnotation))
}
