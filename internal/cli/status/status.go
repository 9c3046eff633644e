// Package status reads a workspace's live views of its Placements, waits on them, and draws them.
//
// The hub answers each request from tables that have seen every earlier write, so unlike a stored
// status, a view is never about the time before the user's last command.
package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

const pollInterval = 100 * time.Millisecond

// Scope names Placements. An empty field is any.
type Scope struct {
	Namespace, Name string
}

// Read returns the state of the Placements in a scope. A name must match exactly one.
func Read(ctx context.Context, workspace *client.Workspace, scope Scope) (report.Status, error) {
	status, err := get[report.Status](ctx, workspace, report.StatusPath, map[string]string{
		report.NamespaceParameter: scope.Namespace, report.NameParameter: scope.Name,
	})
	if err != nil || scope.Name == "" || len(status.Placements) == 1 {
		return status, err
	}
	if len(status.Placements) == 0 {
		return status, scopeError(fmt.Sprintf("placement %q was not found in %s", scope.Name, scope.Describe(workspace)))
	}
	i := slices.IndexFunc(status.Placements, func(p report.Placement) bool { return p.Object.Namespace == metav1.NamespaceDefault })
	if i < 0 {
		return status, scopeError(fmt.Sprintf("several namespaces have a placement %q; choose one with -n", scope.Name))
	}
	return report.Status{Placements: status.Placements[i : i+1]}, nil
}

// scopeError is a scope that waiting cannot help.
type scopeError string

func (e scopeError) Error() string { return string(e) }

// Describe returns the place that the scope covers, for a message.
func (s Scope) Describe(workspace *client.Workspace) string {
	if s.Namespace == "" {
		return "workspace " + workspace.Path
	}
	return "namespace " + s.Namespace + " of workspace " + workspace.Path
}

// Why returns where an object went. Without a namespace, the hub looks for it.
func Why(ctx context.Context, workspace *client.Workspace, kind, namespace, name string) (report.Explanation, error) {
	return get[report.Explanation](ctx, workspace, report.WhyPath, map[string]string{
		report.KindParameter: kind, report.NamespaceParameter: namespace, report.NameParameter: name,
	})
}

func get[T any](ctx context.Context, workspace *client.Workspace, path string, parameters map[string]string) (view T, err error) {
	request := workspace.Kube.CoreV1().RESTClient().Get().AbsPath(path)
	for name, value := range parameters {
		request.Param(name, value)
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return view, err
	}
	body, _ := result.Raw()
	if err := json.Unmarshal(body, &view); err != nil {
		return view, fmt.Errorf("reading the hub's answer: %w", err)
	}
	return view, nil
}

// Await waits until a condition is true of every Placement in a scope, of which there must be one. It
// tells progress of trouble as that appears, and returns the last state that it read, also on failure.
func Await(ctx context.Context, workspace *client.Workspace, scope Scope, condition string, timeout time.Duration, progress io.Writer) (report.Status, error) {
	var last report.Status
	var unmet error
	told := map[string]bool{}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (bool, error) {
		// Even the shortest timeout allows one whole look.
		ctx, cancel := context.WithTimeout(ctx, max(timeout, 10*time.Second))
		defer cancel()
		status, err := Read(ctx, workspace, scope)
		switch {
		case isPassing(err):
			unmet = err
			return false, nil
		case err != nil:
			return false, err
		case len(status.Placements) == 0:
			return false, scopeError("there is nothing to wait for: " + scope.Describe(workspace) + " has no Placement")
		}
		last, unmet = status, firstUnmet(status, condition)
		tellTrouble(progress, status, told)
		return unmet == nil, nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("timed out after %s: %w", timeout, unmet)
	}
	return last, err
}

// isPassing reports whether a failure may be over by the next look, as a restart of the hub is.
func isPassing(err error) bool {
	var answer apierrors.APIStatus
	if errors.As(err, &answer) {
		return answer.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err)
	}
	return err != nil && !errors.As(err, new(scopeError))
}

func firstUnmet(status report.Status, conditionType string) error {
	for _, placement := range status.Placements {
		condition := meta.FindStatusCondition(placement.Object.Status.Conditions, conditionType)
		if condition.Status != metav1.ConditionTrue {
			return fmt.Errorf("placement %s is not %s: %s", nameOf(placement), conditionType, printers.EscapeTerminal(condition.Message))
		}
	}
	return nil
}

// tellTrouble prints each trouble once, since waiting will not cure it.
func tellTrouble(w io.Writer, status report.Status, told map[string]bool) {
	for _, placement := range status.Placements {
		for _, finding := range placement.Findings {
			if line := "waiting for placement " + nameOf(placement) + ": " + finding.String(); finding.Level == report.Trouble && !told[line] && len(told) < maxLines {
				told[line] = true
				fmt.Fprintln(w, printers.EscapeTerminal(line))
			}
		}
	}
}

func nameOf(placement report.Placement) string {
	return placement.Object.Namespace + "/" + placement.Object.Name
}
