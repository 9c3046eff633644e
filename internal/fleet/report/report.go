// Package report holds the live views that the hub serves and the command line draws. Unlike a stored
// status they are complete, and reflect every write that had finished when they were asked for.
//
// The package is light, so that commands can import it.
package report

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/why"
)

// Where a workspace serves the views, and their query parameters.
const (
	// StatusPath serves a Status. Without a namespace, it covers all in which the user may see Placements.
	StatusPath = "/atoll/status"
	// WhyPath serves an Explanation. Without a namespace, it looks in default and then in the others.
	WhyPath = why.Path

	// DiffPath takes a Proposal by POST, and serves a Diff.
	DiffPath = "/atoll/diff"
	// DefinitionsPath serves the CustomResourceDefinitions of the Cluster of a name: all, or those of some
	// kinds or groups, separated by commas.
	DefinitionsPath = "/atoll/definitions"

	NamespaceParameter = why.NamespaceParameter
	KindParameter      = why.KindParameter
	NameParameter      = why.NameParameter
	// ClusterParameter narrows a Status or a Diff to one cluster.
	ClusterParameter = "cluster"
	// BriefParameter has a Status give only the first finding of each level and reason on each cluster.
	BriefParameter = "brief"
)

// Status is the state of some Placements.
type Status struct {
	Placements []Placement `json:"placements"`
	// Leftovers are about copies on members that none of those Placements answers for.
	Leftovers []Finding `json:"leftovers,omitempty"`
}

// Placement is the state of one Placement.
type Placement struct {
	// Object is the Placement with the status that it should have now. For a ClusterPlacement it has no
	// namespace, and ClusterObject is the whole.
	Object        *fleetv1.Placement        `json:"object"`
	ClusterObject *fleetv1.ClusterPlacement `json:"clusterObject,omitempty"`
	// Clusters are all that it selects, those in trouble first.
	Clusters []fleetv1.PlacementCluster `json:"clusters,omitempty"`
	// Wanted counts the copies of each cluster that does not get every selected object.
	Wanted map[string]int32 `json:"wanted,omitempty"`
	// Retiring are the clusters that keep their copies until their replacements are ready.
	Retiring []string `json:"retiring,omitempty"`
	// Workloads are sorted by name.
	Workloads []Workload `json:"workloads,omitempty"`
	// Findings are all that there is to say, the gravest first.
	Findings []Finding `json:"findings,omitempty"`
	// Copies are those of the objects that the user may get, if one placement and one cluster were asked for.
	Copies []Copy `json:"copies,omitempty"`
}

// StateUnreachable is that of each copy on a cluster that the hub cannot see.
const StateUnreachable = "Unreachable"

// Copy is one object on one cluster.
type Copy struct {
	Whereabouts `json:",inline"`
	// Object is as in "deployment shop/web".
	Object    string                      `json:"object"`
	Resource  metav1.GroupVersionResource `json:"resource"`
	Namespace string                      `json:"namespace,omitempty"`
	Name      string                      `json:"name"`
	// Level is that of the gravest finding on it, if there is any.
	Level Level `json:"level,omitempty"`
}

// Name returns the placement as messages show it.
func (p Placement) Name() string { return NameOf(p.Object.Namespace, p.Object.Name) }

// NameOf returns how messages show a Placement or, without a namespace, a ClusterPlacement.
func NameOf(namespace, name string) string {
	if namespace == "" {
		return "clusterplacement " + name
	}
	return "placement " + namespace + "/" + name
}

// Workload counts the pods of one object's copies on the members that can be seen.
type Workload struct {
	Object  string `json:"object"`
	Desired int32  `json:"desired"`
	Updated int32  `json:"updated"`
	Ready   int32  `json:"ready"`
	// Unseen is the number of clusters whose pods are not counted.
	Unseen int32 `json:"unseen,omitempty"`
}

// Level says how much a Finding matters.
type Level string

// The first two keep a Placement from being Delivered, and the third from being Ready.
const (
	// Trouble needs someone to act.
	Trouble Level = "Trouble"
	// Waiting needs only time.
	Waiting Level = "Waiting"
	// Unhealthy is a copy that is delivered, and does not work or not yet.
	Unhealthy Level = "Unhealthy"
	// Note is worth knowing.
	Note Level = "Note"
)

// ReasonPassedOver is that of the Note on a cluster that matches a placement, and cannot be chosen.
const ReasonPassedOver = "PassedOver"

// Finding is one thing to say of a Placement, a cluster, an object or a copy.
type Finding struct {
	Level Level `json:"level"`
	// Reason is what a condition would give for it.
	Reason  string `json:"reason,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// Object is as in "deployment shop/web". Message goes on from it.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

// Text returns the finding without its cluster.
func (f Finding) Text() string { return strings.TrimSpace(f.Object + " " + f.Message) }

// String returns the finding as a status has it.
func (f Finding) String() string {
	if f.Cluster == "" {
		return f.Text()
	}
	return "cluster " + f.Cluster + ": " + f.Text()
}

// The view of one object is shared with other features.
type (
	// Explanation tells where an object went, or why it went nowhere.
	Explanation = why.Explanation
	// Whereabouts is what has become of an object on one cluster.
	Whereabouts = why.Whereabouts
)
