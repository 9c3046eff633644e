package propagation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/typeconfigs"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// The reasons for which an object is not propagated as a whole.
const (
	namespaceNotFederated  = "NamespaceNotFederated"
	computePlacementFailed = "ComputePlacementFailed"
	wrongTypeConfig        = "TypeConfigInvalid"
	awaitingSchedule       = "WaitingForScheduling"
	beingDeleted           = "Deleting"
)

// intent is a federated object, resolved against its workspace. A write of the object's status leaves it as it is.
type intent struct {
	federated.Object

	uid, definition types.UID
	generation      int64
	created         time.Time
	// selected are the clusters that get the object, and held those whose copies stay as they are.
	selected, held []string
	// shares are the replicas of each cluster, if a preference divides them.
	shares map[string]int64
	// reason and message say why no cluster is selected, unless the placement does.
	reason, message string
}

// hold leaves every copy as it is.
func (in *intent) hold(s settings, reason, message string) {
	in.selected, in.held, in.reason, in.message = nil, federated.Names(s.clusters), reason, message
}

// home is where a FederatedNamespace goes, or why that is not known.
type home struct {
	clusters []string
	mistake  string
}

func newIntent(t typeconfigs.Type, object federated.Object, meta metav1.Object) intent {
	return intent{Object: object, uid: meta.GetUID(), definition: t.Definition, generation: meta.GetGeneration(), created: meta.GetCreationTimestamp().UTC()}
}

func (p *Propagation) deriveIntent(pass *reconcile.Pass, at reconcile.Address) error {
	t, isFederated := p.types.Of(pass, at.Workspace, at.Resource.GroupResource())
	s, known := p.settings.Get(pass, at.Workspace)
	if !isFederated || !known || at.Resource != stored.At(t.Template) {
		return nil
	}
	object, meta := p.assemble(pass, t.Type, at.Key)
	if meta == nil {
		return nil
	}
	in := newIntent(t, object, meta)
	switch {
	case t.OfNamespaces() && at.Name != at.Namespace:
		in.reason, in.message = computePlacementFailed, "a FederatedNamespace must have the name of the namespace that it is in"
	case object.Orphans && (meta.GetDeletionTimestamp() != nil || p.isTerminating(pass, at.Key)):
		p.part(pass, at.Workspace, &in)
	case meta.GetDeletionTimestamp() != nil:
		return nil
	case t.Mistake != "":
		in.reason, in.message = wrongTypeConfig, t.Mistake
	default:
		p.place(pass, at.Key, s, &in)
	}
	if t.OfNamespaces() && at.Name == at.Namespace && in.reason != beingDeleted {
		p.homes.Put(pass, namespaceOf(at.Key), home{in.selected, in.message})
	}
	p.intents.Put(pass, at, in)
	return nil
}

// assemble returns an object with all its parts, and its template's metadata, which is nil if there is no template.
func (p *Propagation) assemble(pass *reconcile.Pass, t kinds.Type, key store.Key) (federated.Object, metav1.Object) {
	if !t.Legacy() {
		if whole := stored.Find[*kinds.Federated](pass, p.runtime, t.Template, key); whole != nil {
			return federated.New(t, whole), whole
		}
	} else if template := stored.Find[*kinds.Template](pass, p.runtime, t.Template, key); template != nil {
		placement := stored.Find[*kinds.LegacyPlacement](pass, p.runtime, t.Placement, key)
		return federated.NewLegacy(t, template, placement, stored.Find[*kinds.LegacyOverride](pass, p.runtime, t.Override, key)), template
	}
	return federated.Object{}, nil
}

// isTerminating reports whether an object is about to go with its namespace, perhaps after its placement.
func (p *Propagation) isTerminating(pass *reconcile.Pass, key store.Key) bool {
	namespace, exists := p.namespaces.Get(pass, store.Key{Workspace: key.Workspace, Name: key.Namespace})
	return exists && namespace.DeletionTimestamp != nil
}

// place works out an intent's clusters.
func (p *Propagation) place(pass *reconcile.Pass, key store.Key, s settings, in *intent) {
	selected, err := federated.Select(in.Placement, s.clusters)
	if err != nil {
		in.hold(s, computePlacementFailed, err.Error())
		return
	}
	in.selected = federated.Names(selected)
	p.followPreference(pass, key, s, in)
	if !in.FollowsNamespace() {
		return
	}
	switch namespace, isFederated := p.homes.Get(pass, namespaceOf(key)); {
	case namespace.mistake != "":
		in.hold(s, computePlacementFailed, "its FederatedNamespace has a mistake: "+namespace.mistake)
	case isFederated:
		outside := func(cluster string) bool { return !slices.Contains(namespace.clusters, cluster) }
		in.selected, in.held = slices.DeleteFunc(in.selected, outside), slices.DeleteFunc(in.held, outside)
	case !s.limited:
		in.hold(s, namespaceNotFederated, fmt.Sprintf("namespace %s has no FederatedNamespace of its name", key.Namespace))
		// An object that leaves its copies must do so even if its namespace's object is deleted first.
		if !in.Orphans {
			in.held = nil
		}
	}
}

// followPreference puts the stored shares, if the object has a preference, in the place of its placement.
func (p *Propagation) followPreference(pass *reconcile.Pass, key store.Key, s settings, in *intent) {
	kind, scheduled := kinds.PreferencesFor(in.Type)
	if !scheduled || s.unscheduled {
		return
	}
	preference := stored.Find[*kinds.Preference](pass, p.runtime, kind, key)
	if preference == nil || preference.Spec.TargetKind != in.Type.Template.Kind {
		return
	}
	if preference.Status.TargetKind != preference.Spec.TargetKind {
		in.hold(s, awaitingSchedule, "its ReplicaSchedulingPreference has yet to divide the replicas")
		return
	}
	in.selected, in.shares = nil, map[string]int64{}
	for _, share := range preference.Status.Shares {
		switch {
		case !slices.Contains(federated.Names(s.clusters), share.Name):
		case share.Unreachable:
			in.held = append(in.held, share.Name)
		default:
			in.selected, in.shares[share.Name] = append(in.selected, share.Name), share.Replicas
		}
	}
}

// deriveLegacyNamespace puts the intent of a plain namespace that has a placement, or holds a template.
func (p *Propagation) deriveLegacyNamespace(pass *reconcile.Pass, key store.Key) error {
	t, served := p.types.Of(pass, key.Workspace, kinds.LegacyNamespaces.Placement.GroupResource())
	s, known := p.settings.Get(pass, key.Workspace)
	at := p.templateOf(kinds.LegacyNamespaces, store.Key{Workspace: key.Workspace, Name: key.Namespace})
	namespace, exists := p.namespaces.Get(pass, at.Key)
	if !served || !known || !exists || namespace.DeletionTimestamp != nil {
		return nil
	}
	placement := p.namespacePlacement(pass, key)
	if placement == nil && (federated.StaysHome(key.Namespace) || !p.templatesIn.Has(pass, key)) {
		return nil
	}
	in := newIntent(t, federated.NewLegacyNamespace(t.Type, namespace, placement), namespace)
	p.place(pass, at.Key, s, &in)
	p.intents.Put(pass, at, in)
	return nil
}

// namespacePlacement returns the one in the namespace itself, or else the oldest of its name, or nil.
func (p *Propagation) namespacePlacement(pass *reconcile.Pass, namespace store.Key) *kinds.LegacyPlacement {
	all := p.namespacePlacements.List(pass, namespace)
	if namespace.Name = namespace.Namespace; all[namespace] != nil || len(all) == 0 {
		return all[namespace]
	}
	return slices.MinFunc(slices.Collect(maps.Values(all)), func(a, b *kinds.LegacyPlacement) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace))
	})
}
