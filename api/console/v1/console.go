// Package v1 describes where a hub serves its console, and how a client signs a browser in to it.
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// Path starts the address of every page. It lies under no workspace.
	Path = "/console/"
	// LinksPath answers a POST with a Link. The browser that opens it acts with the credentials of that request.
	LinksPath = Path + "links"
	// WorkspaceParameter names the workspace that the link opens. The default is root.
	WorkspaceParameter = "workspace"
)

// Link signs one browser in, once.
type Link struct {
	// Path follows the hub's URL. Its fragment is a secret.
	Path string `json:"path"`
	// User is the one who will be signed in.
	User    string      `json:"user"`
	Expires metav1.Time `json:"expires"`
}
