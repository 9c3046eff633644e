package delivery

import (
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// Preview is what delivering one want would do to a member.
type Preview struct {
	// Before and After are the object there now and afterwards, without status, stamps or the server's
	// metadata. Before is nil if there is none. A Secret's values are replaced by words that only tell
	// whether they differ.
	Before, After map[string]any
	// Adopts is set if Before is not this workspace's copy yet.
	Adopts bool
	// Obstacle says why the write would not happen even if its source were not suspended, or is "". It goes
	// on from the object's name.
	Obstacle string
	// Unserved is set if the obstacle is that the member lacks the kind.
	Unserved bool
}

// Preview asks a member what a want would change there, and changes nothing. The want need not be in the table.
func (e *Engine) Preview(pass *reconcile.Pass, c Copy, want Want, order Order) (Preview, error) {
	s := &sending{Engine: e, pass: pass, copy: c, bid: bid{want: want, order: order}}
	if s.member, _ = e.members.Get(pass, c.Cluster); !s.member.Reachable {
		return Preview{}, member.ErrUnavailable
	}
	if want.Manifest == nil {
		return Preview{Obstacle: pending("is held as it is").For(WantKey{}, want).Message}, nil
	}
	if s.member.Scope != nil && (c.Object.IsNamespace() || !s.member.Scope.Has(c.Object.Home())) {
		return s.previewBeyondScope(), nil
	}
	live, err := s.client().get(c.Object.Name)
	var p Preview
	switch {
	case apierrors.IsNotFound(err):
		p = s.previewCreation()
	case err != nil:
		return Preview{}, errors.New(explain(c.Object.GroupKind, err).message)
	default:
		p = s.previewUpdate(live)
	}
	if why := s.heldNow(live); why != "" && p.Obstacle == "" {
		p.Obstacle = "is held, because " + why
	}
	p.Before, p.After = forDisplay(want.Kind.GroupVersionKind, p.Before), forDisplay(want.Kind.GroupVersionKind, p.After)
	if isSecret(c.Object.GroupKind) {
		maskValues(p.Before, p.After)
	}
	return p, nil
}

func (s *sending) previewCreation() Preview {
	if ledger, stored := s.ledgers.Get(s.pass, s.copy.Cluster); stored && isJob(s.copy.Object.GroupKind) && findJob(ledger.Spec.Jobs, s.run()) >= 0 {
		return Preview{}
	}
	p, api := Preview{After: s.want.Manifest.Body}, s.client()
	api.dryRun = true
	_, err := api.create(s.copy.Object.Name, p.After)
	switch {
	case err == nil, s.lacksAnother(err):
	case apierrors.IsNotFound(err):
		p.Obstacle, p.Unserved = notServed(s.want.Kind), true
	default:
		p.Obstacle = explain(s.copy.Object.GroupKind, err).message
	}
	return p
}

// lacksAnother reports whether a creation failed for want of an object that may be sent before it: its namespace,
// a binding's role or a Pod's account.
func (s *sending) lacksAnother(err error) bool {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return false
	}
	status := answer.Status()
	if apierrors.IsNotFound(err) {
		return status.Details != nil && status.Details.Kind != "" && status.Details.Kind != s.want.Kind.Resource
	}
	return apierrors.IsForbidden(err) && strings.Contains(status.Message, "error looking up service account")
}

func (s *sending) previewUpdate(live *member.Object) Preview {
	p := Preview{Before: live.Content, After: live.Content}
	switch ours := s.isOurs(live); {
	case !ours && s.copy.Object.IsNamespace():
		return p
	case !ours:
		if p.Obstacle = s.whyNotAdopted(live); p.Obstacle != "" {
			// What someone else keeps there is not this workspace's to read.
			return Preview{Obstacle: p.Obstacle}
		}
		p.Adopts = true
	case s.isEarlierRun(live):
		p.After = s.want.Manifest.Body
		return p
	}
	c, err := s.examine(live)
	if err == nil && !c.comparison.Outdated() && (len(c.comparison.Drift()) == 0 || s.order.DriftPolicy == fleetv1.DriftPolicyReport) {
		return p
	}
	var after *member.Object
	if err == nil {
		after, err = c.rehearse()
	}
	switch {
	case err == nil && p.Adopts:
		p.After = c.comparison.WithoutTaken(after.Content, c.comparison.Inheritance())
	case err == nil:
		p.After = c.comparison.WithoutTaken(after.Content, c.comparison.Obstacles())
	case immutableFields(causesOf(err)) != "" && s.recreates() && !p.Adopts, c != nil && c.mayCure(err):
		// The real write takes several steps, which no dry run can follow.
		p.After = s.want.Manifest.Body
	default:
		p.Obstacle = explain(s.copy.Object.GroupKind, err).message
	}
	return p
}

// heldNow is heldBecause for a member whose namespaces the hub may not be watching.
func (s *sending) heldNow(live *member.Object) string {
	why, unknown := s.heldBecause(s.pass, s.copy, live)
	if unknown == nil {
		return why
	}
	namespace, _ := client{ctx: s.pass, member: s.member, kind: NamespacesQuery(s.copy.Cluster).Kind}.get(s.copy.Object.Namespace)
	return heldWith(namespace)
}

// forDisplay returns a copy of an object without what the hub and the member keep for themselves.
func forDisplay(kind schema.GroupVersionKind, content map[string]any) map[string]any {
	if content == nil {
		return nil
	}
	whole := &unstructured.Unstructured{Object: content}
	shown := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}
	delete(shown.Object, "status")
	delete(shown.Object, "metadata")
	shown.SetGroupVersionKind(kind)
	shown.SetNamespace(whole.GetNamespace())
	shown.SetName(whole.GetName())
	shown.SetLabels(withoutKeys(whole.GetLabels(), stamp.HubLabel, stamp.WorkspaceLabel))
	shown.SetAnnotations(withoutKeys(whole.GetAnnotations(), stamp.Annotation, stamp.HashAnnotation, stamp.RevisionAnnotation, stamp.OriginsAnnotation,
		manifest.RunAnnotation, manifest.PullSecretsAnnotation, DefinitionAnnotation, corev1.LastAppliedConfigAnnotation))
	return shown.Object
}

func withoutKeys(set map[string]string, keys ...string) map[string]string {
	maps.DeleteFunc(set, func(key, _ string) bool { return slices.Contains(keys, key) })
	if len(set) == 0 {
		return nil
	}
	return set
}

func maskValues(before, after map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		old, _ := before[field].(map[string]any)
		next, _ := after[field].(map[string]any)
		for key, value := range next {
			next[key] = "(hidden)"
			if was, had := old[key]; had && was != value {
				next[key] = "(hidden, changed)"
			}
		}
		for key := range old {
			old[key] = "(hidden)"
		}
	}
}
