package sharing

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Events are served under two names, and stored under the first.
var (
	coreEvents = schema.GroupResource{Resource: "events"}
	newEvents  = schema.GroupResource{Group: "events.k8s.io", Resource: "events"}
)

// isReview reports whether a resource is a built-in one that can be claimed although nothing of it is stored.
func isReview(resource schema.GroupResource) bool {
	return slices.Contains([]string{
		"tokenreviews.authentication.k8s.io", "subjectaccessreviews.authorization.k8s.io", "localsubjectaccessreviews.authorization.k8s.io",
	}, resource.String())
}

// servedAs returns the names under which a claim opens its resource.
func servedAs(claim apis.ClaimedResource) []schema.GroupResource {
	if name := claim.GroupResource(); name != coreEvents && name != newEvents {
		return []schema.GroupResource{name}
	}
	return []schema.GroupResource{coreEvents, newEvents}
}

// storageOf returns where the objects of a claim are. Claims written for kcp give an identity for some kinds
// that are built in here, such as workspaces, and it is ignored.
func (s *Sharing) storageOf(claim apis.ClaimedResource) store.Resource {
	stored := store.ResourceOf(servedAs(claim)[0])
	if !s.catalog.IsBuiltInGroup(claim.Group) {
		stored.Identity = claim.IdentityHash
	}
	return stored
}

// owner is an export that serves a claimed resource.
type owner struct {
	workspace string
	export    *apis.APIExport
	resource  apis.BoundResource
}

// resolveClaim returns the exports that serve a claimed resource, which are none for a built-in one, or why
// nobody does.
func (s *Sharing) resolveClaim(pass *reconcile.Pass, claim apis.ClaimedResource) (owners []owner, why string) {
	name := claim.GroupResource()
	if s.catalog.IsBuiltInGroup(claim.Group) {
		if _, stored := s.catalog.BuiltIn(servedAs(claim)[0]); !stored && !isReview(name) {
			return nil, fmt.Sprintf("%s is not a built-in resource that can be claimed", name)
		}
		return nil, ""
	}
	if claim.IdentityHash == "" {
		return nil, fmt.Sprintf("%s is not built in, so the claim needs the identityHash of its export", name)
	}
	exports := s.byIdentity.List(pass, claim.IdentityHash)
	for _, key := range slices.SortedFunc(maps.Keys(exports), func(a, b store.Key) int { return strings.Compare(a.String(), b.String()) }) {
		if resource, serves := apis.FindResource(exports[key].Status.ServedResources, name); serves {
			owners = append(owners, owner{key.Workspace, exports[key], resource})
		}
	}
	if len(owners) == 0 {
		return nil, fmt.Sprintf("no export with the identity %s serves %s", claim.IdentityHash, name)
	}
	return owners, ""
}

// applyClaims puts in a binding's status what its export asks for and what it gets. It says which accepted claims
// are not the export's, and which of those that are give nothing yet.
func (s *Sharing) applyClaims(pass *reconcile.Pass, binding *apis.APIBinding, export *apis.APIExport) (mismatch, unapplied problem) {
	status := &binding.Status
	if export == nil {
		// The claims stay as they were. Nobody can use them, and a provider that returns must not see deletions.
		return mismatch, unapplied
	}
	status.ExportPermissionClaims, status.AppliedPermissionClaims = export.Spec.PermissionClaims, nil
	for _, answer := range binding.Spec.PermissionClaims {
		if answer.State != apis.ClaimAccepted {
			continue
		}
		claim, claimed := findClaim(export, answer.ClaimedResource)
		if !claimed {
			mismatch = mismatch.and("PermissionClaimsMismatch", fmt.Sprintf("the export makes no claim on %s with the identity hash %q", answer.GroupResource(), answer.IdentityHash))
			continue
		}
		granted := answer.ScopedPermissionClaim
		granted.Verbs = commonVerbs(claim.PermissionClaim, answer.PermissionClaim)
		if _, err := selectorOf(granted); err != nil {
			mismatch = mismatch.and("InvalidPermissionClaims", fmt.Sprintf("the selector of %s: %v", answer.GroupResource(), err))
		} else if len(granted.Verbs) == 0 {
			mismatch = mismatch.and("PermissionClaimsMismatch", fmt.Sprintf("none of the verbs accepted for %s is among those claimed: %s", answer.GroupResource(), strings.Join(claim.Verbs, ", ")))
		} else {
			status.AppliedPermissionClaims = append(status.AppliedPermissionClaims, granted)
			if _, why := s.resolveClaim(pass, answer.ClaimedResource); why != "" {
				unapplied = unapplied.and("UnknownResource", why)
			}
		}
	}
	if mismatch != (problem{}) {
		unapplied = unapplied.and(mismatch.reason, mismatch.message)
	}
	return mismatch, unapplied
}

func findClaim(export *apis.APIExport, resource apis.ClaimedResource) (apis.ExportedClaim, bool) {
	claims := export.Spec.PermissionClaims
	if i := slices.IndexFunc(claims, func(c apis.ExportedClaim) bool { return c.ClaimedResource == resource }); i >= 0 {
		return claims[i], true
	}
	return apis.ExportedClaim{}, false
}

func commonVerbs(a, b apis.PermissionClaim) []string {
	verbs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Verbs, b.Verbs))))
	return slices.DeleteFunc(verbs, func(verb string) bool { return !a.Allows(verb) || !b.Allows(verb) })
}

func selectorOf(claim apis.ScopedPermissionClaim) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(&claim.Selector.LabelSelector)
	if err == nil && selector.Empty() != claim.Selector.MatchAll {
		err = errors.New("give either matchAll: true, or matchLabels and matchExpressions")
	}
	return selector, err
}

// grant is what a provider has of one claimed resource in one workspace.
type grant struct {
	apis.PermissionClaim

	selector    labels.Selector
	matchLabels map[string]string
}

// grantsOf returns what a binding gives now: the applied claims, as far as its spec still accepts them. So a
// withdrawal takes effect with the write that makes it.
func grantsOf(binding *apis.APIBinding) []grant {
	var grants []grant
	for _, applied := range binding.Status.AppliedPermissionClaims {
		for _, answer := range binding.Spec.PermissionClaims {
			if answer.ClaimedResource != applied.ClaimedResource || answer.State != apis.ClaimAccepted {
				continue
			}
			if selector, err := selectorOf(answer.ScopedPermissionClaim); err == nil {
				claim := apis.PermissionClaim{ClaimedResource: applied.ClaimedResource, Verbs: commonVerbs(applied.PermissionClaim, answer.PermissionClaim)}
				grants = append(grants, grant{claim, selector, answer.Selector.MatchLabels})
			}
		}
	}
	return grants
}
