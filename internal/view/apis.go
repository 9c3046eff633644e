package view

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
)

// Pending is the standing of an object that the hub has yet to look at.
const Pending = "Pending"

// Standing returns the message of the first condition that is not true, or else fine.
func Standing(conditions []metav1.Condition, fine string) string {
	if len(conditions) == 0 {
		return Pending
	}
	if i := slices.IndexFunc(conditions, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue }); i >= 0 {
		return conditions[i].Message
	}
	return fine
}

// Binds reports whether a binding that an export's provider sees is of that export. With a claim on bindings, the
// provider sees the consumer's others too.
func Binds(binding *apisv1alpha2.APIBinding, export *apisv1alpha2.APIExport) bool {
	return binding.Status.IdentityHash == export.Status.IdentityHash && binding.Spec.Reference.Export.Name == export.Name
}

// OpenClaims returns the export's claims that a binding has not accepted with all their verbs.
func OpenClaims(binding *apisv1alpha2.APIBinding) []apisv1alpha2.ExportedClaim {
	return slices.DeleteFunc(slices.Clone(binding.Status.ExportPermissionClaims), func(claim apisv1alpha2.ExportedClaim) bool {
		return slices.ContainsFunc(binding.Spec.PermissionClaims, func(a apisv1alpha2.AcceptablePermissionClaim) bool {
			return a.ClaimedResource == claim.ClaimedResource && a.State == apisv1alpha2.ClaimAccepted &&
				!slices.ContainsFunc(claim.Verbs, func(verb string) bool { return !a.Allows(verb) })
		})
	})
}

// AcceptedClaims counts the claims that a binding has accepted, as in "1 of 2".
func AcceptedClaims(binding *apisv1alpha2.APIBinding) string {
	all := len(binding.Status.ExportPermissionClaims)
	return fmt.Sprintf("%d of %d", all-len(OpenClaims(binding)), all)
}

// BoundResources names what a binding serves.
func BoundResources(binding *apisv1alpha2.APIBinding) []string {
	names := make([]string, len(binding.Status.BoundResources))
	for i, r := range binding.Status.BoundResources {
		names[i] = r.GroupResource().String()
	}
	return names
}

// ExportedResources names what an export offers.
func ExportedResources(export *apisv1alpha2.APIExport) []string {
	names := make([]string, len(export.Spec.Resources))
	for i, r := range export.Spec.Resources {
		names[i] = r.GroupResource().String()
	}
	return names
}
