package demo

import (
	"context"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/examples"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/rollout"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/simulator"
)

const (
	// shop is the name of the example's namespace and Placement.
	shop      = "shop"
	goodImage = "nginx:1.29.1-alpine"
	badImage  = "nginx:" + simulator.FailureMark
)

// tour takes the example through its rollouts.
type tour struct {
	team          *client.Workspace
	rollout       rollout.Rollout
	out, progress io.Writer
}

// rollOut gives the example stages, and shows a change that passes them and one that does not. It then takes
// the bad one back, so that the user starts from a fleet that is whole.
func rollOut(ctx context.Context, team *client.Workspace, out, progress io.Writer) error {
	r, err := rollout.Of(team, shop, shop)
	if err != nil {
		return err
	}
	t := tour{team, r, out, progress}
	for _, step := range []struct {
		story string
		do    func() error
		ends  fleetv1.RolloutPhase
		draw  bool
	}{
		{"Giving the Placement stages, from examples/rollout", func() error { return applyExample(ctx, team, examples.Rollout) }, fleetv1.RolloutComplete, false},
		{"A good change: the image " + goodImage, func() error { return t.setImage(ctx, goodImage) }, fleetv1.RolloutComplete, true},
		{"A bad change: the image " + badImage + ", with a deadline of 2s", func() error {
			return errors.Join(t.setDeadline(ctx, "2s"), t.setImage(ctx, badImage))
		}, fleetv1.RolloutHalted, true},
		{"Taking the bad change back", func() error {
			return errors.Join(t.setDeadline(ctx, "2m"), t.setImage(ctx, goodImage))
		}, fleetv1.RolloutComplete, false},
	} {
		fmt.Fprintf(progress, "\n%s\n", step.story)
		if err := step.do(); err != nil {
			return err
		}
		if err := t.follow(ctx, step.ends, step.draw); err != nil {
			return err
		}
	}
	return nil
}

func (t tour) setImage(ctx context.Context, image string) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"nginx","image":%q}]}}}}`, image)
	_, err := t.team.Kube.AppsV1().Deployments(shop).Patch(ctx, "web", types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (t tour) setDeadline(ctx context.Context, deadline string) error {
	patch := fmt.Appendf(nil, `{"spec":{"rollout":{"progressDeadline":%q}}}`, deadline)
	_, err := t.team.Dynamic.Resource(fleetv1.PlacementResource).Namespace(shop).Patch(ctx, shop, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// follow tells of each turn that the rollout takes, until it has ended as it should.
func (t tour) follow(ctx context.Context, ends fleetv1.RolloutPhase, draw bool) error {
	var told string
	last, err := t.rollout.Follow(ctx, stepTimeout, func(status report.Rollout) error {
		if status.Message != told && (status.Phase != ends || !draw) {
			told = status.Message
			fmt.Fprintln(t.progress, " ", told)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case last.Phase != ends:
		return fmt.Errorf("the rollout did not end as %s: %s", ends, last.Message)
	case !draw:
		return nil
	}
	fmt.Fprintln(t.out)
	return rollout.DrawStatus(t.out, last, false)
}
