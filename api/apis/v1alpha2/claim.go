package v1alpha2

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AllVerbs in a claim stands for every verb.
const AllVerbs = "*"

// ClaimedResource is what a claim is about. An export's claim and a binding's answer match if theirs are equal.
type ClaimedResource struct {
	// Group is empty for the core group.
	// +optional
	// +kubebuilder:default=""
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group"`
	// Resource is a lower-case plural, such as configmaps.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	Resource string `json:"resource"`
	// IdentityHash is the status.identityHash of the export that provides the resource. A built-in one needs none.
	// +optional
	// +kubebuilder:default=""
	// +kubebuilder:validation:MaxLength=64
	IdentityHash string `json:"identityHash,omitempty"`
}

// GroupResource returns the name of the resource.
func (c ClaimedResource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: c.Group, Resource: c.Resource}
}

// PermissionClaim asks for objects in the consumers' workspaces, besides those of the exported kinds.
type PermissionClaim struct {
	ClaimedResource `json:",inline"`

	// Verbs are those of RBAC, or "*".
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=32
	Verbs []string `json:"verbs"`
}

// Allows reports whether the claim covers a verb.
func (c PermissionClaim) Allows(verb string) bool {
	return slices.Contains(c.Verbs, AllVerbs) || slices.Contains(c.Verbs, verb)
}

// ExportedClaim is a claim as its export makes it.
type ExportedClaim struct {
	PermissionClaim `json:",inline"`

	// DefaultSelector is what a workspace type's default binding and "atoll api bind" accept. It defaults to all objects.
	// +optional
	DefaultSelector *PermissionClaimSelector `json:"defaultSelector,omitempty"`
}

// Answer returns a binding's entry for the whole claim.
func (c ExportedClaim) Answer(state ClaimState) AcceptablePermissionClaim {
	scoped := ScopedPermissionClaim{PermissionClaim: c.PermissionClaim, Selector: PermissionClaimSelector{MatchAll: true}}
	if c.DefaultSelector != nil {
		scoped.Selector = *c.DefaultSelector
	}
	return AcceptablePermissionClaim{ScopedPermissionClaim: scoped, State: state}
}

// PermissionClaimSelector chooses all objects, or those with some labels.
//
// +kubebuilder:validation:XValidation:rule="(has(self.matchAll) && self.matchAll) != (has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0)",message="give either matchAll: true, or matchLabels and matchExpressions"
type PermissionClaimSelector struct {
	metav1.LabelSelector `json:",inline"`

	// +optional
	MatchAll bool `json:"matchAll,omitempty"`
}

// ScopedPermissionClaim is a claim on the objects that a selector chooses.
type ScopedPermissionClaim struct {
	PermissionClaim `json:",inline"`

	Selector PermissionClaimSelector `json:"selector"`
}

// ClaimState is a consumer's answer to a claim.
//
// +kubebuilder:validation:Enum=Accepted;Rejected
type ClaimState string

// The answers to a claim.
const (
	ClaimAccepted ClaimState = "Accepted"
	ClaimRejected ClaimState = "Rejected"
)

// AcceptablePermissionClaim answers a claim. The provider gets the verbs that both this and its claim have.
type AcceptablePermissionClaim struct {
	ScopedPermissionClaim `json:",inline"`

	State ClaimState `json:"state"`
}
