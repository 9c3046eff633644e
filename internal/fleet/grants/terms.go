package grants

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// terms are one grant as it bears on one team.
type terms struct {
	grant string
	uid   types.UID
	// named are the namespaces that are named in full. patterns are the other entries, with the team's name put in.
	named, patterns []string
	// definitions are those of the offered that exist.
	definitions []string

	maxNamespaces                           int
	quota                                   corev1.ResourceList
	podSecurity, namespaceRole, clusterRole string
	deletionPolicy                          fleetv1.DeletionPolicy
}

func termsOf(grant *fleetv1.ClusterGrant, team string) terms {
	spec := grant.Spec
	t := terms{
		grant: grant.Name, uid: grant.UID, maxNamespaces: int(spec.MaxNamespaces), quota: spec.Quota,
		podSecurity: spec.PodSecurity, namespaceRole: spec.NamespaceRole, clusterRole: spec.ClusterRole, deletionPolicy: spec.DeletionPolicy,
	}
	for _, entry := range spec.Namespaces {
		if isPattern(entry) {
			t.patterns = append(t.patterns, strings.ReplaceAll(entry, fleetv1.WorkspaceVariable, team))
		} else {
			t.named = append(t.named, entry)
		}
	}
	return t
}

// isPattern is true of a variable too, since whoever names a workspace chooses its value.
func isPattern(entry string) bool {
	return strings.Contains(entry, "*") || strings.Contains(entry, fleetv1.WorkspaceVariable)
}

// isSystem reports whether a namespace is never granted. The hub's own account lives in one of these.
func isSystem(namespace string) bool {
	return strings.HasPrefix(namespace, "kube-") || namespace == "openshift" || strings.HasPrefix(namespace, "openshift-") ||
		namespace == fleetv1.SystemNamespace || namespace == "kcp-system"
}

// covering returns the terms that govern a namespace, or cluster-scoped objects if it is empty, and whether any do.
// A grant that names it in full comes before one with a pattern.
func (l loan) covering(namespace string) (terms, bool) {
	names := func(t terms) bool {
		return slices.Contains(t.named, namespace) || namespace == "" && t.clusterRole != ""
	}
	matches := func(t terms) bool {
		return namespace != "" && slices.ContainsFunc(t.patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, namespace)
			return matches
		})
	}
	for _, covers := range []func(terms) bool{names, matches} {
		if i := slices.IndexFunc(l.terms, covers); i >= 0 {
			return l.terms[i], true
		}
	}
	return terms{}, false
}

// entries returns all names and patterns, sorted.
func (l loan) entries() []string {
	var all []string
	for _, t := range l.terms {
		all = slices.Concat(all, t.named, t.patterns)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
