// Package v1 describes the list of workspaces that a user may enter.
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Path is where any workspace that a user may enter, such as the root, answers with a List.
const Path = "/atoll/workspaces"

// List holds every workspace of the hub that the user who asked may enter, ordered by path.
type List struct {
	Items []Entry `json:"items"`
}

// Entry is one workspace.
type Entry struct {
	Path string `json:"path"`
	ID   string `json:"id"`
	// Type is the path of its WorkspaceType, such as root:team.
	Type    string      `json:"type"`
	Phase   string      `json:"phase"`
	URL     string      `json:"url"`
	Created metav1.Time `json:"created"`
}
