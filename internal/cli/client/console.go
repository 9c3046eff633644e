package client

import (
	"context"
	"encoding/json"
	"fmt"

	consolev1 "github.com/atoll-dev/atoll/api/console/v1"
)

// ConsoleLink returns an address that signs one browser in to the console, as this client's user and in this workspace.
func (w *Workspace) ConsoleLink(ctx context.Context) (address string, link consolev1.Link, err error) {
	hub, err := w.at(w.Path, w.hubURL)
	if err != nil {
		return "", link, err
	}
	result := hub.Kube.Discovery().RESTClient().Post().AbsPath(consolev1.LinksPath).Param(consolev1.WorkspaceParameter, w.Path).Do(ctx)
	body, _ := result.Raw()
	if err = result.Error(); err == nil {
		err = json.Unmarshal(body, &link)
	}
	if err != nil {
		return "", link, fmt.Errorf("asking the hub for a link to its console: %w", err)
	}
	return w.hubURL + link.Path, link, nil
}
