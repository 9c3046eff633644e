package kinds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KubeFed's marks on a federated object.
const (
	// OrphanAnnotation with the value "true" leaves the copies when the object is deleted.
	OrphanAnnotation = "kubefed.io/orphan"
	Finalizer        = "kubefed.io/sync-controller"
	LegacyFinalizer  = "federation.kubernetes.io/delete-from-underlying-clusters"
)

// The kinds that federate an object.
type (
	// Federated is the one object of the last release.
	Federated = Object[FederatedSpec, PropagationStatus]
	// Template is the first of the three legacy objects.
	Template = Object[TemplateSpec, PropagationStatus]
	// LegacyPlacement lists a template's clusters.
	LegacyPlacement = Object[LegacyPlacementSpec, PropagationStatus]
	// LegacyOverride replaces one field of a template on some clusters.
	LegacyOverride = Object[LegacyOverrideSpec, PropagationStatus]
	// Part is any of those, for a reader who needs no spec.
	Part = Object[map[string]any, PropagationStatus]
)

// FederatedSpec is an object's content, clusters and overrides.
type FederatedSpec struct {
	Template       map[string]any     `json:"template,omitempty"`
	Placement      Placement          `json:"placement,omitzero"`
	Overrides      []ClusterOverrides `json:"overrides,omitempty"`
	RetainReplicas bool               `json:"retainReplicas,omitempty"`
}

// Placement selects clusters. If Clusters is not nil, it decides. With neither, none is selected.
type Placement struct {
	Clusters        []Reference           `json:"clusters,omitzero"`
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
}

// ClusterOverrides is one cluster's JSON patch.
type ClusterOverrides struct {
	ClusterName      string      `json:"clusterName"`
	ClusterOverrides []Operation `json:"clusterOverrides,omitempty"`
}

// Operation is one step of a JSON patch. Without Op, it replaces.
type Operation struct {
	Op    string `json:"op,omitempty" enum:",add,remove,replace"`
	Path  string `json:"path" required:"true"`
	Value any    `json:"value"`
}

// TemplateSpec is an object's content.
type TemplateSpec struct {
	Template map[string]any `json:"template,omitempty"`
}

// LegacyPlacementSpec names clusters, in either spelling.
type LegacyPlacementSpec struct {
	ClusterNames []string `json:"clusterNames,omitempty"`
	Clusternames []string `json:"clusternames,omitempty"`
}

// LegacyOverrideSpec has entries that each name a cluster, and hold the type's one field.
type LegacyOverrideSpec struct {
	Overrides []map[string]any `json:"overrides,omitempty"`
}

// PropagationStatus tells what has become of a federated object.
type PropagationStatus struct {
	ObservedGeneration int64           `json:"observedGeneration,omitempty"`
	Conditions         []Condition     `json:"conditions,omitempty"`
	Clusters           []ClusterStatus `json:"clusters,omitempty"`
}

// ClusterStatus has only a name if the copy matches. Otherwise Status is one of KubeFed's codes.
type ClusterStatus struct {
	Name         string         `json:"name"`
	Status       string         `json:"status,omitempty"`
	Message      string         `json:"message,omitempty"`
	RemoteStatus map[string]any `json:"remoteStatus,omitempty"`
}

// PropagatedVersions is computed when it is read, and never stored.
var PropagatedVersions = in(LegacyCore, "PropagatedVersion")

// PropagatedVersion tells which versions the copies of a template have.
type PropagatedVersion = Object[struct{}, VersionStatus]

// VersionStatus holds resourceVersions or, for some kinds' copies, generations.
type VersionStatus struct {
	TemplateVersion  string           `json:"templateVersion,omitempty"`
	OverridesVersion string           `json:"overridesVersion,omitempty"`
	ClusterVersions  []ClusterVersion `json:"clusterVersions,omitempty"`
}

// ClusterVersion is that of one copy.
type ClusterVersion struct {
	ClusterName string `json:"clusterName"`
	Version     string `json:"version"`
}
