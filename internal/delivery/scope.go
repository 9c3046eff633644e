package delivery

import (
	"maps"
	"slices"
	"strings"

	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// A workspace may have only a Scope of a member. Nothing outside it is sent or looked at, and the namespaces in
// it are someone else's to make and to label.

// awaited holds the copies that wait for a namespace which their workspace may ask for.
type awaited struct {
	copies *reconcile.Table[Copy, struct{}]
	sites  *reconcile.Index[store.Key, site, struct{}]
}

func newAwaited(r *reconcile.Runtime) awaited {
	copies := reconcile.NewTable[Copy, struct{}](r, nil)
	return awaited{copies, reconcile.Groups(r, "awaited namespaces", reconcile.NewIndex(copies, siteOf[struct{}]),
		func(at site) string { return at.cluster.Workspace }, func(at site) store.Key { return at.cluster })}
}

// Awaited returns the namespaces that copies wait for on a granted Cluster, sorted.
func (e *Engine) Awaited(pass *reconcile.Pass, cluster store.Key) []string {
	var names []string
	for _, at := range e.awaited.sites.Keys(pass, cluster) {
		names = append(names, at.namespace)
	}
	slices.Sort(names)
	return names
}

// mayHold reports whether a workspace can have copies of a kind on a member.
func mayHold(scope *member.Scope, wanted wantedKind) bool {
	return scope == nil || !wanted.clusterScoped || scope.ClusterWide && wanted.kind.GroupKind() != NamespaceID("").GroupKind
}

// outOfScope is the observation of a copy whose namespace the workspace does not have. It asks for one that it may get.
func (s *sending) outOfScope() Observation {
	scope, home := s.member.Scope, s.copy.Object.Home()
	switch {
	case scope.Limited():
		return refused("cannot be delivered: the cluster was joined with only the namespaces %s", clip(strings.Join(scope.Namespaces, ", ")))
	case home == "":
		return refused("cannot be delivered: it is cluster-scoped, and the cluster's grant names no clusterRole")
	case !scope.MayAsk(home):
		return refused("cannot be delivered: namespace %s is not granted to this workspace, which may use %s there", home, clip(strings.Join(scope.Patterns, ", ")))
	}
	s.awaited.copies.Put(s.pass, s.copy, struct{}{})
	if observation := s.obstacle(); observation.State != "" {
		return observation
	}
	return pending("waits: namespace %s is being claimed there", home)
}

// obstacle is the observation of a copy in whose namespace nothing can be written now, or one with no State.
func (s *sending) obstacle() Observation {
	if s.member.Scope == nil {
		return Observation{}
	}
	switch obstacle, stands := s.member.Scope.Obstacles[s.copy.Object.Home()]; {
	case !stands:
		return Observation{}
	case obstacle.Cause == member.Taken:
		return Observation{State: Conflict, Message: "cannot be delivered: " + obstacle.Message}
	case obstacle.Cause == member.Denied:
		return refused("cannot be delivered: %s", obstacle.Message)
	default:
		s.stuck = s.stuck || obstacle.Cause == member.Lingering
		return pending("waits: %s", obstacle.Message)
	}
}

// providedNamespace is the observation of a namespace in the Scope.
func (s *sending) providedNamespace() Observation {
	s.usable = true
	if observation := s.obstacle(); observation.State != "" {
		return observation
	}
	observation := Observation{State: Delivered, Healthy: true}
	if unsent := slices.Sorted(maps.Keys(s.want.Manifest.Labels())); len(unsent) > 0 {
		observation.Notes = []string{"is kept by the cluster's owner, so its labels are not sent: " + clip(strings.Join(unsent, ", "))}
	}
	return observation
}

// previewBeyondScope is for a namespace, or a copy outside the Scope, about which the member is not asked.
func (s *sending) previewBeyondScope() Preview {
	content := forDisplay(s.want.Kind.GroupVersionKind, s.want.Manifest.Body)
	if s.member.Scope.Has(s.copy.Object.Home()) {
		return Preview{Before: content, After: content}
	}
	if observation := s.outOfScope(); observation.State != Pending {
		return Preview{Obstacle: observation.Message}
	}
	if isSecret(s.copy.Object.GroupKind) {
		maskValues(nil, content)
	}
	return Preview{After: content}
}
