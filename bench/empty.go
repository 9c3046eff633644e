package main

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"github.com/atoll-dev/atoll/test/rig"
)

// start is one start of a server, until it was ready.
type start struct{ wall, cpu time.Duration }

func startOf(server *rig.Server) start { return start{server.Startup(), server.ProcessorTime()} }

// measureStart times first starts. The hub's includes making its keys and starting its etcd. kube-apiserver gets its
// keys made, and an etcd that is running.
func (b *bench) measureStart(ctx context.Context) ([]row, error) {
	rounds, err := inTurns(ctx, b.rounds, func(ctx context.Context, _ string) (start, error) {
		hub, err := b.rig.StartHub(ctx, rig.HubOptions{})
		if err != nil {
			return start{}, err
		}
		defer hub.Kill()
		return startOf(hub.Server), nil
	}, func(ctx context.Context, name string) (start, error) {
		stock, err := b.startMember(ctx, name)
		if err != nil {
			return start{}, err
		}
		defer stock.Destroy()
		return startOf(stock.Server), nil
	})
	if err != nil {
		return nil, err
	}
	wall, cpu := func(s start) float64 { return s.wall.Seconds() }, func(s start) float64 { return s.cpu.Seconds() }
	hub, stock := spreadOf(rounds[0], wall), spreadOf(rounds[1], wall)
	return []row{{
		measure: "Start to ready, empty", atoll: hub.format(2, " s"), baseline: stock.format(2, " s") + " kube-apiserver",
		result: fmt.Sprintf("%.2fx", hub.median/stock.median), target: "<= 0.5x", met: hub.median <= stock.median/2,
		notes: []string{fmt.Sprintf("CPU: atoll %.2f s, kube-apiserver %.2f s", spreadOf(rounds[0], cpu).median, spreadOf(rounds[1], cpu).median)},
	}}, nil
}

// memory is what some processes have resident, in MiB. Mapped files are their programs and etcd's database.
type memory struct{ anonymous, mapped float64 }

func (m memory) resident() float64 { return m.anonymous + m.mapped }

func (m memory) String() string {
	return fmt.Sprintf("%.0f MiB, of which %.0f are mapped files", m.resident(), m.mapped)
}

func statusOf(server *rig.Server) (procfs.ProcStatus, error) {
	process, err := procfs.NewProc(server.Process().Pid)
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return process.NewStatus()
}

func memoryOf(servers ...*rig.Server) (memory, error) {
	var m memory
	for _, server := range servers {
		status, err := statusOf(server)
		if err != nil {
			return m, err
		}
		m.anonymous += float64(status.RssAnon) / (1 << 20)
		m.mapped += float64(status.VmRSS-status.RssAnon) / (1 << 20)
	}
	return m, nil
}

// measureIdle starts a hub and a kube-apiserver for each round, and leaves them all alone together.
func (b *bench) measureIdle(ctx context.Context) ([]row, error) {
	var servers [2][][]*rig.Server
	for range b.rounds {
		hub, err := b.rig.StartHub(ctx, rig.HubOptions{})
		if err != nil {
			return nil, err
		}
		defer hub.Kill()
		stock, err := b.startMember(ctx, "stock")
		if err != nil {
			return nil, err
		}
		defer stock.Destroy()
		servers[0], servers[1] = append(servers[0], []*rig.Server{hub.Server}), append(servers[1], []*rig.Server{stock.Server, stock.Etcd.Server})
	}
	if err := b.idle(ctx); err != nil {
		return nil, err
	}
	var resident, anonymous [2]spread
	for side, rounds := range servers {
		readings := make([]memory, len(rounds))
		for i, processes := range rounds {
			var err error
			if readings[i], err = memoryOf(processes...); err != nil {
				return nil, err
			}
		}
		resident[side], anonymous[side] = spreadOf(readings, memory.resident), spreadOf(readings, func(m memory) float64 { return m.anonymous })
	}
	return []row{{
		measure: "Resident memory, empty and idle", atoll: resident[0].format(0, " MiB"), baseline: resident[1].format(0, " MiB") + " kube-apiserver and etcd",
		result: fmt.Sprintf("%.2fx", resident[0].median/resident[1].median), target: "<= 0.5x", met: resident[0].median <= resident[1].median/2,
		notes: []string{fmt.Sprintf("without mapped files: %s against %s, %.2fx", anonymous[0].format(0, " MiB"), anonymous[1].format(0, " MiB"), anonymous[0].median/anonymous[1].median)},
	}}, nil
}
