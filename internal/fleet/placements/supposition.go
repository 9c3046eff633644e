package placements

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// supposition is a workspace as it would be with some objects applied. It takes the steps of the
// derivations at once and with their functions. A view's pass puts no rows, so nothing comes of it.
type supposition struct {
	*view
	proposal   report.Proposal
	placed     map[store.Key]placement
	supposed   map[reconcile.Address]*unstructured.Unstructured
	candidates map[reconcile.Address]candidate
	findings   []report.Finding
}

// candidate is an object as any placement would pick it.
type candidate struct {
	pick
	meta metav1.Object
}

// future is all that one placement would want.
type future struct {
	plan     plan
	order    delivery.Order
	wants    map[delivery.Copy]delivery.Want
	findings []report.Finding
	// asked is set if the user asked about it, and may see it.
	asked bool
}

// supposing returns the workspace with a proposal's objects, each of which the user must be able to write.
func (v *view) supposing(proposal report.Proposal) (*supposition, error) {
	s := &supposition{
		view: v, proposal: proposal, placed: map[store.Key]placement{},
		supposed: map[reconcile.Address]*unstructured.Unstructured{}, candidates: map[reconcile.Address]candidate{},
	}
	for _, p := range v.placementsIn(v.pass, v.workspace, "") {
		if p.DeletionTimestamp == nil {
			s.placed[keyOf(v.workspace, p.Placement)] = p
		}
	}
	for _, content := range proposal.Objects {
		if err := s.suppose(&unstructured.Unstructured{Object: content}); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *supposition) suppose(object *unstructured.Unstructured) error {
	id := idOfObject(object)
	address, served := s.addressOf(s.pass, s.workspace, id)
	if !served {
		s.findings = append(s.findings, report.Finding{Level: report.Note, Object: id.String(), Message: "is left out, since the workspace does not have its kind yet"})
		return nil
	}
	kind, _ := s.catalog.KindAt(s.pass, s.workspace, address.Resource)
	if id.Name == "" || kind.Namespaced == (id.Namespace == "") {
		return apierrors.NewBadRequest(fmt.Sprintf("%s needs a name, and a namespace only if its kind has them", id))
	}
	verb := "patch"
	if s.pass.Object(address.Resource, address.Key) == nil {
		verb = "create"
	}
	if err := s.may(verb, address.Resource.GroupResource(), id.Namespace, id.Name); err != nil {
		return err
	}
	s.supposed[address] = object
	if address.Resource.GroupResource() != resourceOf(id.Namespace).GroupResource() {
		secretType, _, _ := unstructured.NestedString(object.Object, "type")
		facts := selection.Candidate{Object: object, SecretType: corev1.SecretType(secretType)}
		s.candidates[address] = candidate{s.pickOf(s.pass, kind, address.Key, facts), object}
		return nil
	}
	return s.supposePlacement(address.Key, object)
}

func (s *supposition) supposePlacement(key store.Key, object *unstructured.Unstructured) error {
	whole, err := asClusterPlacement(object)
	if err == nil {
		err = validate(whole.Spec).ToAggregate()
	}
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("%s: %v", report.NameOf(key.Namespace, key.Name), err))
	}
	// The caller cannot choose whose decisions and copies it is taken for.
	whole.UID, whole.CreationTimestamp = "supposed", metav1.Now()
	if stored, exists := s.placed[key]; exists {
		whole.UID, whole.CreationTimestamp = stored.UID, stored.CreationTimestamp
	}
	p := spanning(whole)
	if key.Namespace != "" {
		p.whole = nil
	}
	s.placed[key] = p
	return nil
}

// futures returns that of each placement that may bear on the question.
func (s *supposition) futures() ([]*future, error) {
	namespace, name := s.query.Get(report.NamespaceParameter), s.query.Get(report.NameParameter)
	var futures []*future
	for key, p := range s.placed {
		near := namespace == "" || key.Namespace == "" || key.Namespace == namespace
		if len(s.supposed) > 0 {
			near = key.Namespace == "" || s.touches(key.Namespace)
		}
		if !near {
			continue
		}
		f, err := s.futureOf(key, p)
		if err != nil {
			return nil, err
		}
		named := name == "" || name == key.Name && strings.HasPrefix(f.plan.name(), s.query.Get(report.KindParameter))
		f.asked = named && s.maySee(p, name) && (name != "" || s.concerns(f, namespace))
		f.findings = append(f.findings, s.findings...)
		futures = append(futures, f)
	}
	return futures, nil
}

// touches reports whether a supposed object is in a namespace, or is that namespace.
func (s *supposition) touches(namespace string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.supposed)), func(object *unstructured.Unstructured) bool {
		return idOfObject(object).Home() == namespace
	})
}

// concerns reports whether a placement has to do with the supposed objects or, without any, with a namespace.
func (s *supposition) concerns(f *future, namespace string) bool {
	key := f.plan.key
	if key.Namespace != "" || len(s.supposed) == 0 {
		return key.Namespace != "" || namespace == "" || s.homes.Has(s.pass, home{key, namespace})
	}
	for address, object := range s.supposed {
		if _, picked := s.picks.Get(s.pass, pickKey{key, address}); picked || address.Key == key || f.plan.scope.selects(idOfObject(object), object) {
			return true
		}
	}
	return false
}

func (s *supposition) futureOf(key store.Key, p placement) (*future, error) {
	c := s.choiceOf(s.pass, s.workspace, p)
	decision := s.proposeClusters(s.pass, c)
	decision.Retiring = nil
	f := &future{plan: c.plan(key, s.scopeOf(p), decision), order: s.orderOf(s.pass, key, p), wants: map[delivery.Copy]delivery.Want{}}
	if f.order.Revision == 0 {
		f.order.Revision = math.MaxInt64
	}
	if f.order.Suspend = false; s.proposal.Adopt {
		f.order.ConflictPolicy = fleetv1.ConflictPolicyAdopt
	}
	if s.proposal.Correct {
		f.order.DriftPolicy = fleetv1.DriftPolicyCorrect
	}
	f.findings = atLevel(f.plan.allFindings(), report.Trouble)

	objects, err := s.within(key.Namespace)
	if err != nil {
		return nil, err
	}
	// Each round takes what the ones before have called for: selected objects, their needs, and namespaces.
	needs, inhabited, taken := map[delivery.ObjectID][]string{}, map[string]bool{key.Namespace: true}, map[reconcile.Address]bool{}
	for _, round := range []func(candidate) bool{
		func(c candidate) bool { return !c.object.IsNamespace() && f.plan.scope.selects(c.object, c.meta) },
		func(c candidate) bool { return !c.object.IsNamespace() },
		func(c candidate) bool { return c.object.IsNamespace() },
	} {
		for address, c := range objects {
			if taken[address] || !round(c) {
				continue
			}
			scope := f.plan.scope
			scope.all = scope.all && !c.object.IsNamespace()
			picked, ok := c.under(scope, c.meta, needs[c.object], c.object.IsNamespace() && inhabited[c.object.Name])
			if taken[address] = true; !ok || !picked.travels() || s.delivery.IsClaimed(c.object.GroupKind) {
				continue
			}
			inhabited[c.object.Namespace] = true
			wants, err := s.wantsOf(f, address, picked)
			if err != nil {
				return nil, err
			}
			for needed, clusters := range needsOf(wants) {
				needs[needed] = append(needs[needed], clusters...)
			}
		}
	}
	return f, nil
}

// scopeOf is Feature.scopeOf with the supposed namespaces.
func (s *supposition) scopeOf(p placement) scope {
	found := s.Feature.scopeOf(s.pass, s.workspace, p)
	if p.whole == nil || p.whole.Spec.Namespaces == nil {
		return found
	}
	var supposed []*corev1.Namespace
	for _, object := range s.supposed {
		if idOfObject(object).IsNamespace() {
			found.resources = slices.DeleteFunc(found.resources, func(entry fleetv1.ResourceSelector) bool {
				return entry.Kind == delivery.AnyKind && entry.Namespace == object.GetName()
			})
			supposed = append(supposed, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetName(), Labels: object.GetLabels()}})
		}
	}
	found.addNamespaces(*p.whole.Spec.Namespaces, supposed)
	return found
}

// within returns a namespace with its objects, or all objects of the workspace.
func (s *supposition) within(namespace string) (map[reconcile.Address]candidate, error) {
	addresses := slices.Concat(s.placeable(s.pass, s.workspace, namespace, true), s.placeable(s.pass, s.workspace, "", false), slices.Collect(maps.Keys(s.candidates)))
	objects := map[reconcile.Address]candidate{}
	for _, address := range addresses {
		kind, _ := s.catalog.KindAt(s.pass, s.workspace, address.Resource)
		if namespace != "" && idOf(kind, address.Key).Home() != namespace {
			continue
		}
		c, known := s.candidates[address]
		if stored := s.pass.Object(address.Resource, address.Key); !known && stored != nil {
			var err error
			if c.pick, c.meta, err = s.consider(s.pass, kind, stored); err != nil {
				return nil, err
			}
			s.candidates[address] = c
		}
		if c.meta != nil {
			objects[address] = c
		}
	}
	return objects, nil
}

// wantsOf adds the wants of one pick to a future, and returns them.
func (s *supposition) wantsOf(f *future, address reconcile.Address, p pick) (map[string]delivery.Want, error) {
	c, made := s.contents.Get(s.pass, address)
	if object := s.supposed[address]; object != nil {
		c = s.contentOf(s.pass, address, object.DeepCopy())
	} else if stored := s.pass.Object(address.Resource, address.Key); !made && stored != nil {
		object, err := stored.Unstructured()
		if err != nil {
			return nil, err
		}
		c = s.contentOf(s.pass, address, object)
	}
	a := s.allotmentOf(s.pass, f.plan, address, p, c)
	if replicas, divided := replicasOf(f.plan, p, c); divided {
		d := s.dividing(s.pass, f.plan, p, c, a.division)
		d.hurried = true
		division, _ := d.divide(replicas)
		a = allot(f.plan, replicas, division)
	}
	if p.once && a.only == "" {
		a = allotment{only: clusterForJob(address.Key, f.plan.targets)}
	}
	wants := s.renderer(p, c, f.plan.spec.Overrides).wants(f.plan.targets, a)
	for cluster, want := range wants {
		f.wants[delivery.Copy{Cluster: store.Key{Workspace: s.workspace, Name: cluster}, Object: p.object}] = want
	}
	return wants, nil
}
