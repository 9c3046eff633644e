package rollouts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/util/retry"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/stepping"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	maxBody   = 16 << 10
	maxReason = 500
)

// visit is one request about one rollout, by a user who has the right to make it.
type visit struct {
	*Feature
	pass       *reconcile.Pass
	authorizer authorizer.Authorizer
	key        Key
	subject    Subject
	arguments  report.RolloutCommand
}

// Routes returns the handlers of "atoll rollout", by their patterns within a workspace. Each needs a verb
// on the placement, and approving needs no other than its own.
func (f *Feature) Routes(a authorizer.Authorizer) map[string]http.Handler {
	command := func(verb string, do func(stepping.Command, report.RolloutCommand) (string, error)) http.Handler {
		return f.serve(a, verb, func(v *visit) (any, error) { return v.obey(do) })
	}
	type arguments = report.RolloutCommand
	return map[string]http.Handler{
		"GET " + report.RolloutStatusPath:   f.serve(a, "get", func(v *visit) (any, error) { return v.status(), nil }),
		"GET " + report.RolloutHistoryPath:  f.serve(a, "get", func(v *visit) (any, error) { return v.history() }),
		"POST " + report.RolloutApprovePath: command(fleetv1.ApproveVerb, func(c stepping.Command, a arguments) (string, error) { return c.Approve(a.Stage, a.Revision) }),
		"POST " + report.RolloutPausePath:   command("update", func(c stepping.Command, a arguments) (string, error) { return c.Pause(a.Reason) }),
		"POST " + report.RolloutResumePath:  command("update", func(c stepping.Command, a arguments) (string, error) { return c.Resume(a.Retry) }),
		"POST " + report.RolloutUndoPath:    command("update", func(c stepping.Command, a arguments) (string, error) { return c.Undo(a.Revision) }),
	}
}

func (f *Feature) serve(a authorizer.Authorizer, verb string, answer func(*visit) (any, error)) http.Handler {
	// A command races with the controller for the record.
	backoff := wait.Backoff{Steps: 20, Duration: 5 * time.Millisecond, Factor: 1.2, Jitter: 1}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v, result := &visit{Feature: f, authorizer: a}, any(nil)
		err := v.readArguments(r)
		if err == nil {
			err = retry.OnError(backoff, lostRace, func() (err error) {
				if err = v.open(r, verb); err == nil {
					result, err = answer(v)
				}
				return cmp.Or(err, v.pass.Doubt())
			})
		}
		if err != nil {
			status := responsewriters.ErrorToAPIStatus(asStatus(err))
			responsewriters.WriteRawJSON(int(status.Code), status, w)
			return
		}
		responsewriters.WriteRawJSON(http.StatusOK, result, w)
	})
}

// asStatus turns a failure of the hub's own into an answer that says to try again. A status that is
// wrapped is such a failure: it is about the hub's request, and not the user's.
func asStatus(err error) error {
	if _, is := err.(apierrors.APIStatus); is {
		return err
	}
	return apierrors.NewServiceUnavailable(err.Error())
}

func (v *visit) readArguments(r *http.Request) error {
	decoder := json.NewDecoder(io.LimitReader(r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&v.arguments); err != nil && err != io.EOF {
		return apierrors.NewBadRequest("reading the command: " + err.Error())
	}
	if len(v.arguments.Reason) > maxReason {
		return apierrors.NewBadRequest(fmt.Sprintf("a reason may have %d bytes at most", maxReason))
	}
	return nil
}

// open finds the rollout that a request names, among those of which the user may know.
func (v *visit) open(r *http.Request, verb string) (err error) {
	query := r.URL.Query()
	asked := store.Key{Workspace: store.WorkspaceFrom(r.Context()), Namespace: query.Get(report.NamespaceParameter), Name: query.Get(report.NameParameter)}
	if v.pass, err = v.runtime.Settled(r.Context(), asked.Workspace); err != nil {
		return err
	}
	kind, subjects := query.Get(report.KindParameter), v.subjectsBy.List(v.pass, store.Key{Workspace: asked.Workspace, Name: asked.Name})
	var found []Key
	for key, s := range subjects {
		inScope := asked.Namespace == "" || s.Placement.Namespace == "" || s.Placement.Namespace == asked.Namespace
		if inScope && (kind == "" || kind == kindOf(s.Placement)) && (v.may("get", s.Placement) == nil || v.may(verb, s.Placement) == nil) {
			found = append(found, key)
		}
	}
	here := cmp.Or(asked.Namespace, metav1.NamespaceDefault)
	if i := slices.IndexFunc(found, func(key Key) bool { return subjects[key].Placement.Namespace == here }); i >= 0 {
		found = found[i : i+1]
	}
	switch len(found) {
	case 0:
		if asked.Namespace = here; kind == kindOf(store.Key{}) {
			asked.Namespace = ""
		}
		return cmp.Or(v.may(verb, asked), notFound(fmt.Sprintf("no placement named %q has spec.rollout%s", asked.Name, within(query.Get(report.NamespaceParameter)))))
	case 1:
		v.key, v.subject = found[0], subjects[found[0]]
		return v.may(verb, v.subject.Placement)
	}
	return apierrors.NewBadRequest(fmt.Sprintf("several placements are named %q; choose one with -n, or as clusterplacement/%[1]s", asked.Name))
}

func within(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}

func notFound(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: message}}
}

func kindOf(placement store.Key) string {
	if placement.Namespace == "" {
		return "clusterplacement"
	}
	return "placement"
}

func (v *visit) name() string {
	return kindOf(v.subject.Placement) + " " + v.subject.Placement.Local()
}

func (v *visit) may(verb string, placement store.Key) error {
	return v.check(verb, schema.GroupResource{Group: fleetv1.GroupName, Resource: kindOf(placement) + "s"}, placement.Namespace, placement.Name)
}

func (v *visit) check(verb string, resource schema.GroupResource, namespace, name string) error {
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

// obey stores what a command makes of the record.
func (v *visit) obey(do func(stepping.Command, report.RolloutCommand) (string, error)) (report.RolloutAnswer, error) {
	stored, exists := v.records.Get(v.pass, v.key)
	write := v.records.Update
	if !exists {
		stored, write = newRecord(v.key, v.subject), v.records.Create
	}
	stored = stored.DeepCopy()
	user, _ := request.UserFrom(v.pass)
	now, _ := v.candidates.Get(v.pass, v.key)
	said, err := do(stepping.Command{
		Record: &stored.Spec, Strategy: v.subject.Strategy, Suspended: v.subject.Suspended, Settling: isSettling(stored.Spec, now),
		User: user.GetName(), Now: time.Now(),
	}, v.arguments)
	if err != nil {
		return report.RolloutAnswer{}, apierrors.NewBadRequest(v.name() + ": " + err.Error())
	}
	_, err = write(v.pass, v.key.Workspace, stored)
	return report.RolloutAnswer{Placement: v.name(), Message: said}, err
}
