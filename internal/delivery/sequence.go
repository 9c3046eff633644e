package delivery

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/store"
)

// wave is a kind's place in the order of delivery.
type wave int

const (
	namespaces wave = iota
	definitions
	configuration
	bindings
	services
	workloads
	instances
	webhooks
)

func (w wave) String() string {
	return [...]string{
		"namespaces", "definitions", "accounts and configuration", "role bindings", "services", "workloads", "custom resources", "webhooks",
	}[w]
}

func waveOf(kind schema.GroupKind) wave {
	switch kind.String() {
	case "Namespace":
		return namespaces
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return definitions
	case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io":
		return bindings
	case "Service", "Endpoints", "EndpointSlice.discovery.k8s.io":
		return services
	case "Pod", "ReplicationController", "Ingress.networking.k8s.io":
		return workloads
	}
	switch kind.Group {
	case "", "rbac.authorization.k8s.io", "networking.k8s.io", "policy", "storage.k8s.io", "scheduling.k8s.io", "node.k8s.io",
		"resource.k8s.io", "flowcontrol.apiserver.k8s.io", "certificates.k8s.io":
		return configuration
	case "apps", "batch", "autoscaling":
		return workloads
	case "admissionregistration.k8s.io", "apiregistration.k8s.io":
		return webhooks
	}
	return instances
}

// groundwork is the phase of namespaces and definitions, which every other needs.
const groundwork = math.MinInt

// step is a place in the order in which one source's copies reach one member.
type step struct {
	line
	phase int
	wave  wave
}

type line struct {
	cluster store.Key
	source  types.UID
}

func stepOf(key WantKey, want Want) step {
	at := step{line{key.Copy.Cluster, key.Source}, want.Phase, waveOf(key.Copy.Object.GroupKind)}
	if at.wave <= definitions {
		at.phase = groundwork
	}
	return at
}

func compareSteps(a, b step) int {
	return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.wave, b.wave))
}

// progress is what the sender tells those that come after a copy.
type progress struct {
	// contents are those of the wants that the sender had before it.
	contents string
	// done means that they need wait no longer: the copy is there, or will not be soon.
	done bool
	// usable is set for a namespace in which objects can be made.
	usable bool
}

// contents names all that a copy's wants ask for.
func (e entry) contents() string {
	if len(e.wants) == 1 {
		return e.wants[0].Hash()
	}
	hashes := make([]string, len(e.wants))
	for i, w := range e.wants {
		hashes[i] = w.Hash()
	}
	slices.Sort(hashes)
	return strings.Join(slices.Compact(hashes), ",")
}

// isUnderWay reports whether some content is wanted that the sender is not done with.
func (e entry) isUnderWay() bool {
	contents := e.contents()
	return contents != "" && (e.seen == nil || !e.seen.progress.done || e.seen.progress.contents != contents)
}

// awaitedStep returns the words for what must reach the member before the copy does, or "". Phases bear
// only on a copy that is new there.
func (s *sending) awaitedStep(isNew bool) string {
	own := stepOf(s.key, s.want)
	earlier := slices.DeleteFunc(s.board.steps.values(s.pass, own.line), func(other step) bool {
		return compareSteps(other, own) >= 0 || !isNew && other.phase != own.phase && other.phase != groundwork
	})
	if len(earlier) == 0 {
		return ""
	}
	first := slices.MinFunc(earlier, compareSteps)
	if first.phase != 0 && first.phase != groundwork && first.phase != own.phase {
		return "waits for the hooks that come before it to succeed"
	}
	return "waits for the " + first.wave.String() + " that come before it"
}

// isDone reports whether what comes after the copy may go ahead. It never waits for health, but for a hook's.
func (s *sending) isDone(observation Observation) bool {
	if s.isHook() {
		// Of a Job that vanished unseen nothing more will be learnt.
		return observation.State == Delivered && (observation.Healthy || s.live == nil && observation.Outcome == "")
	}
	return s.stuck || observation.State != Pending && observation.State != Unknown
}

// isHook reports whether the copy must succeed before a later phase begins.
func (s *sending) isHook() bool {
	kind := s.copy.Object.GroupKind
	return s.want.Phase != 0 && s.want.Manifest != nil && (isJob(kind) || kind == schema.GroupKind{Kind: "Pod"})
}
