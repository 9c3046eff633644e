package kinds

// The ReplicaSchedulingPreferences of each generation, which are for that generation's workloads.
var (
	Preferences       = in(Scheduling, "ReplicaSchedulingPreference")
	LegacyPreferences = in(LegacyScheduling, "ReplicaSchedulingPreference")
)

// AnyCluster as a key of PreferenceSpec.Clusters stands for those that have no entry.
const AnyCluster = "*"

// Preference divides the replicas of the federated workload of its name.
type Preference = Object[PreferenceSpec, PreferenceStatus]

// PreferenceSpec says how.
type PreferenceSpec struct {
	TargetKind                   string                       `json:"targetKind" required:"true" enum:"FederatedDeployment,FederatedReplicaSet"`
	TotalReplicas                int32                        `json:"totalReplicas" required:"true" minimum:"0"`
	Rebalance                    bool                         `json:"rebalance,omitempty"`
	IntersectWithClusterSelector bool                         `json:"intersectWithClusterSelector,omitempty"`
	Clusters                     map[string]ClusterPreference `json:"clusters,omitempty"`
}

// ClusterPreference sizes one cluster's share.
type ClusterPreference struct {
	Weight      int32  `json:"weight,omitempty" minimum:"0"`
	MinReplicas int32  `json:"minReplicas,omitempty" minimum:"0"`
	MaxReplicas *int32 `json:"maxReplicas,omitempty" minimum:"0"`
}

// PreferenceStatus is the division. It is stored before it is acted on.
type PreferenceStatus struct {
	ObservedGeneration int64       `json:"observedGeneration,omitempty"`
	Conditions         []Condition `json:"conditions,omitempty"`
	// TargetKind is that for which Shares were worked out. It is empty until they have been.
	TargetKind string  `json:"targetKind,omitempty"`
	Shares     []Share `json:"clusters,omitempty"`
}

// Share is one cluster's replicas. One that is unreachable has none, and keeps its copy as it is.
type Share struct {
	Name        string `json:"name"`
	Replicas    int64  `json:"replicas"`
	Unreachable bool   `json:"unreachable,omitempty"`
}

// PreferencesFor returns the kind that schedules a type's objects, and whether there is one.
func PreferencesFor(t Type) (Resource, bool) {
	scheduled := t.Template.Kind == "FederatedDeployment" || t.Template.Kind == "FederatedReplicaSet"
	if t.Legacy() {
		return LegacyPreferences, scheduled && t.Template.Group == LegacyCore.Group
	}
	return Preferences, scheduled && t.Template.Group == Types.Group
}
