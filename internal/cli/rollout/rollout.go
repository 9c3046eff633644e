// Package rollout reads, follows, steers and draws a placement's rollout, through the hub's routes for that.
package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

const pollInterval = 200 * time.Millisecond

// Rollout is that of one placement.
type Rollout struct {
	workspace             *client.Workspace
	kind, namespace, name string
}

// Of returns the rollout of a placement that is given as NAME or KIND/NAME. Without a namespace, the hub
// looks for it.
func Of(workspace *client.Workspace, namespace, placement string) (Rollout, error) {
	kind, name, qualified := strings.Cut(placement, "/")
	if !qualified {
		return Rollout{workspace: workspace, namespace: namespace, name: placement}, nil
	}
	if kind = strings.TrimSuffix(strings.ToLower(kind), "s"); kind != "placement" && kind != "clusterplacement" {
		return Rollout{}, fmt.Errorf("%q is not NAME, placement/NAME or clusterplacement/NAME; give a namespace with -n", placement)
	}
	return Rollout{workspace, kind, namespace, name}, nil
}

// Status returns how far the rollout has come. It covers every write made before the call.
func (r Rollout) Status(ctx context.Context) (report.Rollout, error) {
	return answer[report.Rollout](ctx, r.request(http.MethodGet, report.RolloutStatusPath))
}

// History returns its revisions.
func (r Rollout) History(ctx context.Context) (report.History, error) {
	return answer[report.History](ctx, r.request(http.MethodGet, report.RolloutHistoryPath))
}

// Steer sends a command to one of package report's paths.
func (r Rollout) Steer(ctx context.Context, path string, command report.RolloutCommand) (report.RolloutAnswer, error) {
	body, err := json.Marshal(command)
	if err != nil {
		return report.RolloutAnswer{}, err
	}
	return answer[report.RolloutAnswer](ctx, r.request(http.MethodPost, path).SetHeader("Content-Type", "application/json").Body(body))
}

func (r Rollout) request(method, path string) *rest.Request {
	return r.workspace.Kube.CoreV1().RESTClient().Verb(method).AbsPath(path).
		Param(report.KindParameter, r.kind).Param(report.NamespaceParameter, r.namespace).Param(report.NameParameter, r.name)
}

func answer[T any](ctx context.Context, request *rest.Request) (view T, err error) {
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

// Follow shows each state of the rollout until it has ended, for better or worse, and returns the last.
// It outlasts a restart of the hub. A timeout of zero is none.
func (r Rollout) Follow(ctx context.Context, timeout time.Duration, show func(report.Rollout) error) (last report.Rollout, err error) {
	polling := ctx
	if timeout > 0 {
		var cancel func()
		polling, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var unmet error
	err = wait.PollUntilContextCancel(polling, pollInterval, true, func(polling context.Context) (bool, error) {
		status, err := r.Status(polling)
		switch {
		case err == nil:
		case isPassing(err):
			if polling.Err() == nil || unmet == nil {
				unmet = err
			}
			return false, nil
		default:
			return false, err
		}
		last, unmet = status, errors.New(printers.EscapeTerminal(status.Message))
		return status.Phase == fleetv1.RolloutComplete || Failure(status) != nil, show(status)
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = fmt.Errorf("timed out after %s: %w", timeout, unmet)
	}
	return last, err
}

func isPassing(err error) bool {
	var status apierrors.APIStatus
	return !errors.As(err, &status) || status.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err)
}

// Failure returns an error if a rollout has ended without bringing the workspace's objects to the fleet.
func Failure(status report.Rollout) error {
	if status.Phase == fleetv1.RolloutHalted || status.Phase == fleetv1.RolloutRolledBack {
		return fmt.Errorf("%s: %s", status.Placement, printers.EscapeTerminal(status.Message))
	}
	return nil
}
