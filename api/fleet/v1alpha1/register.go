package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group of this package's kinds.
const GroupName = "fleet.atoll.dev"

// SchemeGroupVersion is the group and version of this package's kinds.
var SchemeGroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion,
		&Cluster{}, &ClusterList{},
		&ClusterGrant{}, &ClusterGrantList{},
		&Placement{}, &PlacementList{},
		&ClusterPlacement{}, &ClusterPlacementList{},
		&Decision{}, &DecisionList{},
		&HealthRule{}, &HealthRuleList{},
		&Ledger{}, &LedgerList{},
		&PlacementRevision{}, &PlacementRevisionList{},
		&PlacementRollout{}, &PlacementRolloutList{},
	)
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
