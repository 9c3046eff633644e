// Package doctor checks a hub and its members, as far as the user's rights go. It only reads, and a check
// passes only on an answer: what cannot be seen is unknown.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

const (
	// patience is how long one question may go unanswered.
	patience = 20 * time.Second
	// atOnce is how many workspaces, or clusters of one, are checked together.
	atOnce = 16
)

// Result is how a check came out.
type Result string

// The results, gravest first.
const (
	// Trouble is something that does not work.
	Trouble Result = "trouble"
	// Warning is something that works, but not fully or not for long.
	Warning Result = "warning"
	// Unknown is something that the user may not look at.
	Unknown Result = "unknown"
	// OK is something that was seen to work.
	OK Result = "ok"
)

// Check is what was found of one subject.
type Check struct {
	Result  Result `json:"result"`
	Subject string `json:"subject"`
	Finding string `json:"finding"`
	// Advice is what to do, unless the finding says that.
	Advice string `json:"advice,omitempty"`
}

// Report holds the checks, gravest first.
type Report struct {
	Checks []Check `json:"checks"`
}

// Count returns how many checks have a result.
func (r Report) Count(result Result) (n int) {
	for _, check := range r.Checks {
		if check.Result == result {
			n++
		}
	}
	return n
}

// Examine checks the hub and one workspace, and if recursive those below it.
func Examine(ctx context.Context, current *client.Workspace, recursive bool) Report {
	checks := checkHub(ctx, current)
	if err := patiently(ctx, func(ctx context.Context) error { return workspace.Enter(ctx, current) }); err != nil {
		checks = append(checks, Check{Result: Trouble, Subject: "workspace " + current.Path, Finding: err.Error()})
	} else if checks = append(checks, checkWorkspace(ctx, current)...); recursive {
		checks = append(checks, checkBelow(ctx, current)...)
	}
	order := []Result{Trouble, Warning, Unknown, OK}
	slices.SortStableFunc(checks, func(a, b Check) int { return cmp.Compare(slices.Index(order, a.Result), slices.Index(order, b.Result)) })
	return Report{checks}
}

func checkWorkspace(ctx context.Context, w *client.Workspace) []Check {
	return slices.Concat(checkClusters(ctx, w), checkPlacements(ctx, w), checkConditions(ctx, w))
}

func checkBelow(ctx context.Context, top *client.Workspace) []Check {
	tree, err := workspace.Tree(ctx, top)
	if err != nil {
		return []Check{unanswered("workspaces", err)}
	}
	return checkEach(append([]*workspace.Node{tree}, tree.Descendants()...), func(node *workspace.Node) (checks []Check) {
		if node.Closed {
			checks = append(checks, Check{Result: Unknown, Subject: "workspaces in " + node.Path, Finding: noRight})
		}
		if node == tree {
			return checks
		}
		w, err := top.At(node.Path)
		if err != nil {
			return append(checks, unanswered("workspace "+node.Path, err))
		}
		for _, check := range checkWorkspace(ctx, w) {
			check.Subject += " in " + node.Path
			checks = append(checks, check)
		}
		return checks
	})
}

// checkEach checks several subjects at once, and keeps their order.
func checkEach[T any](subjects []T, check func(T) []Check) []Check {
	results := make([][]Check, len(subjects))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, subject := range subjects {
		group.Go(func() error {
			results[i] = check(subject)
			return nil
		})
	}
	_ = group.Wait()
	return slices.Concat(results...)
}

func patiently(ctx context.Context, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return ask(ctx)
}

const noRight = "you have no right to check this"

// unanswered is the check of a subject that could not be read.
func unanswered(subject string, err error) Check {
	if apierrors.IsForbidden(err) {
		return Check{Result: Unknown, Subject: subject, Finding: noRight}
	}
	return Check{Trouble, subject, fmt.Sprintf("the hub did not answer: %v", err), "read the hub's log"}
}
