package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HealthRuleResource is where HealthRules are served.
var HealthRuleResource = SchemeGroupVersion.WithResource("healthrules")

// HealthRule says when a copy of some kind is healthy, in place of the built-in judgement. Where a kind
// has several rules, all must hold.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=atoll
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.apiGroup`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.kind`
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=`.spec.healthy`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HealthRule struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the rule.
	// +required
	Spec HealthRuleSpec `json:"spec"`
}

// HealthRuleSpec is a kind, and CEL expressions over self, which is a copy as its member has it.
//
// +kubebuilder:validation:XValidation:rule="size(self.apiGroup) > 0 || self.kind != 'Secret'",message="a rule may not read Secrets"
type HealthRuleSpec struct {
	// apiGroup is the kind's API group, "" for the core group.
	// +required
	// +kubebuilder:validation:MaxLength=253
	APIGroup string `json:"apiGroup"`
	// kind is the objects' kind, such as Certificate.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// healthy is true of a healthy copy. A copy for which it fails, as for lack of a field, is not healthy.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Healthy string `json:"healthy"`
	// message gives a string that says what an unhealthy copy lacks.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Message string `json:"message,omitempty"`
}

// HealthRuleList is a list of HealthRules.
//
// +kubebuilder:object:root=true
type HealthRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HealthRule `json:"items"`
}
