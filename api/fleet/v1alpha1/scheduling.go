package v1alpha1

// The keys of the taints that "atoll cluster cordon" and "atoll cluster drain" set.
const (
	// CordonTaint has the effect NoSchedule.
	CordonTaint = "fleet.atoll.dev/cordoned"
	// DrainTaint has the effect NoExecute.
	DrainTaint = "fleet.atoll.dev/drained"
)

// TaintEffect is what a taint does to the placements that do not tolerate it.
//
// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
type TaintEffect string

const (
	// TaintNoSchedule keeps new placements and further replicas away. What is there stays, and is kept current.
	TaintNoSchedule TaintEffect = "NoSchedule"
	// TaintPreferNoSchedule makes the cluster the last to be picked for a count.
	TaintPreferNoSchedule TaintEffect = "PreferNoSchedule"
	// TaintNoExecute also moves away what is there.
	TaintNoExecute TaintEffect = "NoExecute"
)

// Taint marks a cluster, as a node's taint does a node.
type Taint struct {
	// key names the taint.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`
	// value is for tolerations to compare.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Value string `json:"value,omitempty"`
	// effect is what the taint does to the placements that do not tolerate it.
	// +required
	Effect TaintEffect `json:"effect"`
}

// String returns the taint as kubectl writes one: key=value:effect.
func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + string(t.Effect)
	}
	return t.Key + "=" + t.Value + ":" + string(t.Effect)
}

// Toleration matches taints, as a pod's does.
//
// +kubebuilder:validation:XValidation:rule="has(self.key) || has(self.operator) && self.operator == 'Exists'",message="give a key, or operator: Exists to tolerate every taint"
// +kubebuilder:validation:XValidation:rule="!(has(self.value) && size(self.value) > 0 && has(self.operator) && self.operator == 'Exists')",message="operator: Exists takes no value"
type Toleration struct {
	// key is that of the taint. Omitted, it is any.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key,omitempty"`
	// operator is Equal, the default, to compare the value, or Exists to take any.
	// +optional
	// +kubebuilder:validation:Enum=Equal;Exists
	Operator string `json:"operator,omitempty"`
	// value is that of the taint.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Value string `json:"value,omitempty"`
	// effect is that of the taint. Omitted, it is any.
	// +optional
	Effect TaintEffect `json:"effect,omitempty"`
}

// Tolerates reports whether the toleration matches a taint.
func (t Toleration) Tolerates(taint Taint) bool {
	return (t.Key == "" || t.Key == taint.Key) && (t.Effect == "" || t.Effect == taint.Effect) &&
		(t.Operator == "Exists" || t.Value == taint.Value)
}

// ReplicaMode says how many of a workload's replicas each cluster runs.
//
// +kubebuilder:validation:Enum=Duplicate;Divide
type ReplicaMode string

const (
	// ReplicasDuplicate runs all of them on each cluster.
	ReplicasDuplicate ReplicaMode = "Duplicate"
	// ReplicasDivide runs a share on each, so that the shares add up to the workspace's number.
	ReplicasDivide ReplicaMode = "Divide"
)

// ReplicaPolicy applies to every selected object whose kind has a scale subresource.
//
// +kubebuilder:validation:XValidation:rule="!has(self.weights) || self.mode == 'Divide'",message="weights need mode: Divide"
type ReplicaPolicy struct {
	// mode is Duplicate or Divide.
	// +optional
	// +kubebuilder:default=Duplicate
	Mode ReplicaMode `json:"mode,omitempty"`
	// weights size the shares. A cluster takes the first entry that matches it, and weight 1 if none does.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Weights []ReplicaWeight `json:"weights,omitempty"`
	// unschedulableAfter is how long a member may fail to schedule a pod before its replica moves on.
	// Omitted, it is one minute.
	// +optional
	UnschedulableAfter Duration `json:"unschedulableAfter,omitempty"`
}

// Divides reports whether replicas are divided. The policy may be nil.
func (p *ReplicaPolicy) Divides() bool { return p != nil && p.Mode == ReplicasDivide }

// ReplicaWeight sizes the share of each cluster that it matches.
//
// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || self.min <= self.max",message="min must not be above max"
type ReplicaWeight struct {
	// clusters are those that the entry is for. Omitted, that is all.
	// +optional
	Clusters ClusterTerms `json:"clusters,omitzero"`
	// weight is the size of the share beside the others. With 0, a cluster gets its min, and otherwise
	// only what no other can take.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Weight *int32 `json:"weight,omitempty"`
	// min is the least share, while there are enough replicas.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Min int32 `json:"min,omitempty"`
	// max is the largest share.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Max *int32 `json:"max,omitempty"`
}

// Failover says when to replace a cluster that the hub cannot reach.
type Failover struct {
	// after is how long the cluster must have been unreachable.
	// +optional
	// +kubebuilder:default="5m"
	After Duration `json:"after,omitempty"`
}
