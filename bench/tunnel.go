package main

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/atoll-dev/atoll/internal/cli/join"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
	"github.com/atoll-dev/atoll/test/rig"
)

var tunnelMeasures = []measure{{"tunnel", (*bench).measureTunnel}}

// measureTunnel times the same delivery from two workspaces of one hub to the same two members. One
// workspace dials them, and the other has agents there.
func (b *bench) measureTunnel(ctx context.Context) ([]row, error) {
	direct, err := b.startFleet(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := workspace.Create(ctx, direct.root, "tunnelled", "", patience); err != nil {
		return nil, err
	}
	tunnelled := &fleet{hub: new(*direct.hub), bench: b, members: direct.members, count: direct.count}
	if tunnelled.workspace, err = direct.root.At("root:tunnelled"); err != nil {
		return nil, err
	}
	for _, member := range tunnelled.members {
		agent, err := b.joinWithAgent(ctx, tunnelled, member)
		if err != nil {
			return nil, err
		}
		defer agent.Kill()
	}
	times, err := b.race(ctx, wallOf(tunnelled.placeExisting), wallOf(direct.placeExisting))
	if err != nil {
		return nil, err
	}
	ratio := times[0].Seconds() / times[1].Seconds()
	return []row{{
		measure:  fmt.Sprintf("%d ConfigMaps to two members, through their agents", direct.count),
		atoll:    fmt.Sprintf("%.2f s", times[0].Seconds()),
		baseline: fmt.Sprintf("%.2f s dialled by the hub", times[1].Seconds()),
		result:   fmt.Sprintf("%.2fx", ratio),
		target:   "<= 1.3x",
		met:      ratio <= 1.3,
	}}, nil
}

func (b *bench) joinWithAgent(ctx context.Context, f *fleet, member *member) (agent *rig.Server, err error) {
	config, err := rig.Config(member.Kubeconfig)
	if err != nil {
		return nil, err
	}
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		_, err := join.Join(ctx, f.workspace, join.Options{Name: member.Name, Member: config, Agent: &join.AgentOptions{}}, io.Discard)
		return err
	})
	both.Go(func() (err error) {
		agent, err = b.rig.StartAgent(ctx, member.Member, member.Name)
		return err
	})
	err = both.Wait()
	return agent, err
}
