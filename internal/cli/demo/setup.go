package demo

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/tools/clientcmd"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/examples"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/internal/hub"
	"github.com/atoll-dev/atoll/internal/simulator"
)

const (
	teamWorkspace  = "shop"
	stepTimeout    = 2 * time.Minute
	nodesPerMember = 2
)

// standIn is a workspace that plays a member.
type standIn struct {
	name, region string
}

func standIns() []standIn { return []standIn{{"eu-1", "eu"}, {"eu-2", "eu"}, {"us-1", "us"}} }

// setUp returns the team's workspace, with its members joined. Their simulated nodes run in group.
func setUp(ctx context.Context, group *errgroup.Group, info hub.Info, progress io.Writer) (*client.Workspace, error) {
	config, err := clientcmd.BuildConfigFromFlags("", info.Kubeconfig)
	if err != nil {
		return nil, err
	}
	root, err := client.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	team, err := create(ctx, root, teamWorkspace)
	if err != nil {
		return nil, err
	}
	for _, s := range standIns() {
		member, err := create(ctx, root, s.name)
		if err != nil {
			return nil, err
		}
		group.Go(func() error { return simulator.Run(ctx, member.Config, simulator.Options{Nodes: nodesPerMember}) })
		options := join.Options{Name: s.name, Member: member.Config, Labels: map[string]string{"region": s.region}}
		if _, err := join.Join(ctx, team, options, io.Discard); err != nil {
			return nil, fmt.Errorf("joining %s: %w", s.name, err)
		}
		fmt.Fprintf(progress, "Joined workspace %s to %s as cluster %s, with region=%s and %d simulated nodes\n", member.Path, team.Path, s.name, s.region, nodesPerMember)
	}
	return team, nil
}

func create(ctx context.Context, parent *client.Workspace, name string) (*client.Workspace, error) {
	if _, err := workspace.Create(ctx, parent, name, "", stepTimeout); err != nil {
		return nil, err
	}
	return parent.At(parent.Path + ":" + name)
}

// deliver applies the example, waits until its copies are ready, and draws the result.
func deliver(ctx context.Context, team *client.Workspace, out, progress io.Writer) error {
	if err := applyExample(ctx, team, examples.Shop); err != nil {
		return fmt.Errorf("applying the example: %w", err)
	}
	fmt.Fprintf(progress, "Applied examples/shop to %s\n\n", team.Path)
	state, err := status.Await(ctx, team, status.Scope{}, fleetv1.PlacementReady, stepTimeout, progress)
	if err != nil {
		return err
	}
	return status.Draw(out, state, true)
}

func applyExample(ctx context.Context, team *client.Workspace, files embed.FS) error {
	names, err := fs.Glob(files, "*/*.yaml")
	if err != nil {
		return err
	}
	builder := resource.NewLocalBuilder().Unstructured()
	for _, name := range names {
		content, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		builder.Stream(bytes.NewReader(content), name)
	}
	return builder.Do().Visit(func(info *resource.Info, err error) error {
		if err != nil {
			return err
		}
		object := info.Object.(*unstructured.Unstructured)
		plural, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		_, err = team.Dynamic.Resource(plural).Namespace(object.GetNamespace()).Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "kubectl"})
		return err
	})
}
