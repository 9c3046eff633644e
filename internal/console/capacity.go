package console

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	capacityLifetime = 30 * time.Second
	// These bound the wait for members: on the list of clusters, and on one cluster's page.
	nodesTimeout = 3 * time.Second
	podsTimeout  = 10 * time.Second
)

// capacity is what a member's nodes offer, as the user reads them through the proxy.
type capacity struct {
	// Unknown says in a word why there are no figures, and Problem at length.
	Unknown, Problem  string
	Nodes, ReadyNodes int
	Gauges            []gauge
}

// gauge is one resource of the ready nodes. Requested is empty unless pods were counted.
type gauge struct {
	Name, Allocatable, Requested string
	Percent                      int
}

// measure fills in the clusters' capacity, and with pods how much of it is taken.
func (v *visit) measure(rows []clusterRow, pods bool) {
	var about string
	for _, row := range rows {
		about += row.Name + " " + row.Badge.Text + " "
	}
	found := remember(v.memory, "capacity", about, capacityLifetime, func() []capacity {
		timeout := nodesTimeout
		if pods {
			timeout = podsTimeout
		}
		ctx, cancel := context.WithTimeout(v, timeout)
		defer cancel()
		found := make([]capacity, len(rows))
		var members sync.WaitGroup
		for i, row := range rows {
			members.Go(func() { found[i] = capacityOf(ctx, v.api.member(row.Name), row, pods) })
		}
		members.Wait()
		return found
	})
	for i := range rows {
		rows[i].Capacity = found[i]
	}
}

func capacityOf(ctx context.Context, member api, row clusterRow, pods bool) capacity {
	switch {
	case row.Badge.Tone != ready:
		return capacity{Unknown: "Unknown", Problem: "the cluster is not ready"}
	case row.Confined():
		return capacity{Unknown: "Not shared", Problem: "this workspace has only some namespaces there"}
	}
	var c capacity
	var allocatable, requested amounts
	usable := map[string]bool{}
	err := each(ctx, member, "nodes", "", func(n *node) {
		if c.Nodes++; slices.Contains(n.Status.Conditions, condition{corev1.NodeReady, corev1.ConditionTrue}) {
			c.ReadyNodes, usable[n.Metadata.Name] = c.ReadyNodes+1, true
			allocatable = allocatable.plus(n.Status.Allocatable)
		}
	})
	if err != nil {
		return capacity{Unknown: "Unknown", Problem: err.Error()}
	}
	if c.Nodes == 0 {
		return capacity{Unknown: "No nodes", Problem: "without nodes, its capacity limits nothing"}
	}
	if pods {
		c.Problem = problem(each(ctx, member, "pods", "status.phase!=Succeeded,status.phase!=Failed", func(p *pod) {
			if usable[p.Spec.NodeName] {
				requested = requested.plus(p.requests())
			}
		}))
	}
	add := func(name, unit string, requested, allocatable amount) {
		g := gauge{Name: name, Allocatable: rounded(allocatable) + unit}
		if pods && c.Problem == "" && allocatable > 0 {
			g.Requested, g.Percent = rounded(requested), int(100*requested/allocatable)
		}
		c.Gauges = append(c.Gauges, g)
	}
	const gibibyte = 1 << 30
	add("CPU", " cores", requested.CPU, allocatable.CPU)
	add("Memory", " GiB", requested.Memory/gibibyte, allocatable.Memory/gibibyte)
	add("Pods", "", requested.Pods, allocatable.Pods)
	return c
}

func rounded(a amount) string {
	if a >= 100 {
		return number(int(a))
	}
	return fmt.Sprintf("%.3g", a)
}

// each visits a member's objects of a core resource, and holds only a few at a time.
func each[T any](ctx context.Context, member api, name, fields string, visit func(*T)) error {
	const atOnce, limit = 100, 8 << 20
	query := url.Values{"limit": {strconv.Itoa(atOnce)}, "fieldSelector": {fields}}
	for {
		part, err := ask[items[T]](ctx, member, call{path: resourcePath(corev1.SchemeGroupVersion.WithResource(name), "", ""), query: query, limit: limit})
		if err != nil {
			return err
		}
		for i := range part.Items {
			visit(&part.Items[i])
		}
		if query.Set("continue", part.Continue); part.Continue == "" {
			return nil
		}
	}
}
