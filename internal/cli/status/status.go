// Package status reads a workspace's live views of its Placements, waits on them, and draws them.
//
// The hub answers each request from tables that have seen every earlier write, so unlike a stored
// status, a view is never about the time before the user's last command.
package status

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

const pollInterval = 100 * time.Millisecond

// Scope names Placements. An empty field is any.
type Scope struct {
	Namespace, Name string
	// Kind is "placement" or "clusterplacement", to tell two of one name apart.
	Kind string
}

// Read returns the state of the Placements in a scope. A name must match exactly one.
func Read(ctx context.Context, workspace *client.Workspace, scope Scope) (report.Status, error) {
	status, err := get[report.Status](ctx, workspace, report.StatusPath, map[string]string{
		report.NamespaceParameter: scope.Namespace, report.NameParameter: scope.Name,
	})
	status.Placements = slices.DeleteFunc(status.Placements, func(p report.Placement) bool { return !strings.HasPrefix(p.Name(), scope.Kind) })
	if err != nil || scope.Name == "" || len(status.Placements) == 1 {
		return status, err
	}
	if len(status.Placements) == 0 {
		return status, scopeError(fmt.Sprintf(`placement %q was not found in %s; "atoll status -A" shows those that exist`, scope.Name, scope.Describe(workspace)))
	}
	i := slices.IndexFunc(status.Placements, func(p report.Placement) bool {
		return p.Object.Namespace == cmp.Or(scope.Namespace, metav1.NamespaceDefault)
	})
	if i < 0 {
		return status, scopeError(fmt.Sprintf("several placements are named %q; choose one with -n, or as clusterplacement/%[1]s", scope.Name))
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

func get[T any](ctx context.Context, workspace *client.Workspace, path string, parameters map[string]string) (T, error) {
	return ask[T](ctx, workspace.Kube.CoreV1().RESTClient().Get().AbsPath(path), parameters)
}

func ask[T any](ctx context.Context, request *rest.Request, parameters map[string]string) (view T, err error) {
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

// Await waits until a condition is true of every Placement in a scope, of which there must be one, and the
// copies of deleted ones have gone. It tells progress of trouble as that appears, and returns the last state that
// it read, also on failure.
func Await(ctx context.Context, workspace *client.Workspace, scope Scope, condition string, timeout time.Duration, progress io.Writer) (report.Status, error) {
	return await(ctx, workspace, scope, timeout, func(status report.Status) error {
		if len(status.Placements) == 0 {
			return scopeError("there is nothing to wait for: " + scope.Describe(workspace) + " has no Placement")
		}
		return cmp.Or(firstUnmet(status, condition), firstRemoval(status))
	}, progress)
}

// await reads a scope until check returns nil, or a scopeError.
func await(ctx context.Context, workspace *client.Workspace, scope Scope, timeout time.Duration, check func(report.Status) error, progress io.Writer) (report.Status, error) {
	var last report.Status
	var unmet error
	told := map[string]bool{}
	work := ongoing.Start(progress, "Waiting for the hub")
	defer work.Stop()
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (bool, error) {
		// Even the shortest timeout allows one whole look.
		ctx, cancel := context.WithTimeout(ctx, max(timeout, 10*time.Second))
		defer cancel()
		status, err := Read(ctx, workspace, scope)
		switch {
		case isPassing(err):
			unmet = err
			work.Set("Waiting for the hub: %v", err)
			return false, nil
		case err != nil:
			return false, err
		}
		if last, unmet = status, check(status); errors.As(unmet, new(scopeError)) {
			return false, unmet
		}
		if tellTrouble(progress, status, told); unmet != nil {
			work.Set("Waiting: %v", unmet)
		}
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
			return fmt.Errorf("%s is not %s: %s", placement.Name(), conditionType, printers.EscapeTerminal(condition.Message))
		}
	}
	return nil
}

// firstRemoval names a copy that a deleted placement has yet to take back.
func firstRemoval(status report.Status) error {
	for _, finding := range status.Leftovers {
		if finding.Level != report.Note {
			return errors.New(printers.EscapeTerminal(finding.String()))
		}
	}
	return nil
}

// tellTrouble prints each trouble once, since waiting will not cure it.
func tellTrouble(w io.Writer, status report.Status, told map[string]bool) {
	for _, placement := range status.Placements {
		for _, finding := range placement.Findings {
			if line := "waiting for " + placement.Name() + ": " + finding.String(); finding.Level == report.Trouble && !told[line] && len(told) < maxLines {
				told[line] = true
				fmt.Fprintln(w, printers.EscapeTerminal(line))
			}
		}
	}
}

// Definitions returns a member's CustomResourceDefinitions, ready to import: those that the terms name, or all.
func Definitions(ctx context.Context, workspace *client.Workspace, cluster string, terms []string) ([]map[string]any, error) {
	return get[[]map[string]any](ctx, workspace, report.DefinitionsPath, map[string]string{
		report.NameParameter: cluster, report.KindParameter: strings.Join(terms, ","),
	})
}
