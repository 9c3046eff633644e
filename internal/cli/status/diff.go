package status

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

// Diff asks the hub what a proposal would change on members.
func Diff(ctx context.Context, workspace *client.Workspace, scope Scope, proposal report.Proposal) (report.Diff, error) {
	body, err := json.Marshal(proposal)
	if err != nil {
		return report.Diff{}, err
	}
	return ask[report.Diff](ctx, workspace.Kube.CoreV1().RESTClient().Post().AbsPath(report.DiffPath).Body(body), map[string]string{
		report.NamespaceParameter: scope.Namespace, report.NameParameter: scope.Name, report.KindParameter: scope.Kind,
	})
}

// DrawDiff writes each change as a unified diff. Clusters that would change alike share one.
func DrawDiff(w io.Writer, diff report.Diff) error {
	var texts []string
	clusters := map[string][]string{}
	for _, change := range diff.Changes {
		text, err := describeChange(change)
		if err != nil {
			return err
		}
		if clusters[text] == nil {
			texts = append(texts, text)
		}
		clusters[text] = append(clusters[text], change.Cluster)
	}
	c := &canvas{}
	for _, text := range texts {
		c.heading(strings.Join(clusters[text], ", ") + ": " + strings.TrimSuffix(text, "\n"))
	}
	return c.writeTo(w)
}

func describeChange(change report.Change) (string, error) {
	text := string(change.Action) + " " + change.Object
	if change.Message != "" {
		text += ", which " + change.Message
	}
	if change.After == nil {
		return text, nil
	}
	hunks, err := view.Hunks(change)
	return text + "\n" + hunks, err
}
