package member

import (
	"path"
	"slices"

	"github.com/atoll-dev/atoll/internal/store"
)

// Scope is the part of a member that a workspace has: the namespaces of a limited join, or what a grant
// covers. A nil Scope is the whole member. It never changes once it is in a table.
type Scope struct {
	// Namespaces are those that the workspace has there now, sorted.
	Namespaces []string

	// Lender is the key of the owner's Cluster, for one that is granted. The fields below are for those too.
	Lender store.Key
	// Patterns match the namespaces that the workspace may ask for, as in path.Match.
	Patterns []string
	// ClusterWide is set if the workspace has a role for cluster-scoped objects.
	ClusterWide bool
	// Obstacles say why a namespace that the workspace has, or has asked for, cannot be written to. The one
	// under "" is about cluster-scoped objects.
	Obstacles map[string]Obstacle
}

// Obstacle is what stands between a workspace and a namespace.
type Obstacle struct {
	Cause Cause
	// Message is a whole sentence, which names the namespace.
	Message string
}

// Cause is the kind of an Obstacle.
type Cause int

// The causes differ in who can cure them.
const (
	// Unready passes by itself.
	Unready Cause = iota
	// Lingering passes by itself, but may take any time.
	Lingering
	// Taken is a namespace that is someone else's.
	Taken
	// Denied is a refusal by the grant or by the member.
	Denied
)

// Granted reports whether the member is another workspace's.
func (s *Scope) Granted() bool { return s != nil && s.Lender != store.Key{} }

// Limited reports whether the hub itself has only some namespaces of the member.
func (s *Scope) Limited() bool { return s != nil && !s.Granted() }

// Has reports whether the workspace has a namespace now, or cluster-scoped objects if that is empty.
func (s *Scope) Has(namespace string) bool {
	if s == nil || namespace == "" {
		return s == nil || s.ClusterWide
	}
	_, found := slices.BinarySearch(s.Namespaces, namespace)
	return found
}

// MayAsk reports whether one of the Patterns matches a namespace.
func (s *Scope) MayAsk(namespace string) bool {
	return slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, namespace)
		return matches
	})
}
