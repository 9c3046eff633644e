// Package why is the live view of one object, which each feature that wants copies can serve.
//
// The package is light, so that commands can import it.
package why

// Where a workspace serves an Explanation, and its query parameters.
const (
	Path = "/atoll/why"

	NamespaceParameter = "namespace"
	KindParameter      = "kind"
	NameParameter      = "name"
)

// Explanation tells where an object went, or why it went nowhere.
type Explanation struct {
	// Summary is one sentence that starts with the object.
	Summary string `json:"summary"`
	// Placements has a sentence for each that has something to answer for.
	Placements []string `json:"placements,omitempty"`
	// Clusters has a row for each cluster, those in trouble first.
	Clusters []Whereabouts `json:"clusters,omitempty"`
}

// Whereabouts is what has become of an object on one cluster.
type Whereabouts struct {
	Cluster string `json:"cluster"`
	// State is a word such as Delivered, Conflict or NotSelected.
	State  string `json:"state"`
	Detail string `json:"detail,omitempty"`
}
