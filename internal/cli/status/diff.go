package status

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/fleet/report"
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
	diff := difflib.UnifiedDiff{Context: 3}
	for side, object := range map[*[]string]map[string]any{&diff.A: change.Before, &diff.B: change.After} {
		encoded, err := yaml.Marshal(object)
		if err != nil {
			return "", fmt.Errorf("showing %s: %w", change.Object, err)
		}
		if object != nil {
			*side = difflib.SplitLines(strings.TrimSuffix(string(encoded), "\n"))
		}
	}
	hunks, err := difflib.GetUnifiedDiffString(diff)
	return text + "\n" + hunks, err
}
