package etcd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/klog/v2"
)

const (
	upkeepInterval = 2 * time.Second
	statusTimeout  = 2 * time.Second
	tidyTimeout    = 5 * time.Minute
	// worthDefragmenting is the least unused room for which a member is made to pause.
	worthDefragmenting = 64 << 20
)

// Shortage returns why there is no room for more data, or "". That is a little before etcd itself refuses every
// write, which would also stop the deletions that take several steps.
func (e *Etcd) Shortage() string {
	if shortage := e.disk.shortage(); shortage != "" {
		return shortage
	}
	if quota := e.fullAt.Load(); quota != 0 {
		return fmt.Sprintf("etcd's database has reached nine tenths of its quota of %d MiB", quota>>20)
	}
	return ""
}

// Upkeep looks after etcd's room until the context ends: it defragments each member when half of its file is unused,
// and frees what it can of one that is nearly full. Of several processes only the one that leads does so, unless
// etcd has raised its alarm, under which none can take the lead.
func (e *Etcd) Upkeep(ctx context.Context, leads func() bool) {
	ticker := time.NewTicker(upkeepInterval)
	defer ticker.Stop()
	for {
		if err := e.tend(ctx, leads()); err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Could not free room in etcd")
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (e *Etcd) tend(ctx context.Context, leads bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	endpoints := []string{""}
	if !e.Embedded() {
		endpoints = e.Client.Endpoints()
	}
	var fullAt int64
	var alarmed bool
	for _, endpoint := range endpoints {
		status := e.status(ctx, endpoint)
		if status == nil {
			continue
		}
		alarmed = alarmed || slices.ContainsFunc(status.Errors, func(text string) bool { return strings.Contains(text, "NOSPACE") })
		if (leads || alarmed) && err == nil {
			status, err = e.free(ctx, endpoint, status)
		}
		if isNearlyFull(status) {
			fullAt = status.DbSizeQuota
		}
	}
	if e.fullAt.Store(fullAt); alarmed && fullAt == 0 && err == nil {
		return e.disarm(ctx)
	}
	return err
}

// status returns nil for a member that does not answer.
func (e *Etcd) status(ctx context.Context, endpoint string) *clientv3.StatusResponse {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status, _ := e.Client.Status(ctx, endpoint)
	return status
}

func isNearlyFull(status *clientv3.StatusResponse) bool {
	return status.DbSizeQuota > 0 && status.DbSize > status.DbSizeQuota/10*9
}

// free compacts and defragments one member as far as that is due, and returns its status afterwards.
func (e *Etcd) free(ctx context.Context, endpoint string, status *clientv3.StatusResponse) (*clientv3.StatusResponse, error) {
	tight := isNearlyFull(status) || e.disk.shortage() != ""
	if revision := status.Header.Revision; tight && revision > e.compacted {
		// Watches are served from each process's own history. Another process may have compacted as far already.
		_, _ = e.Client.Compact(ctx, revision, clientv3.WithCompactPhysical())
		e.compacted = revision
	}
	unused := status.DbSize - status.DbSizeInUse
	if due := unused > max(status.DbSizeInUse, worthDefragmenting) || tight && unused > status.DbSize/20; !due || !e.disk.holds(status.DbSizeInUse) {
		return status, nil
	}
	if err := e.defragment(ctx, endpoint); err != nil {
		return status, fmt.Errorf("defragmenting: %w", err)
	}
	if after := e.status(ctx, endpoint); after != nil {
		return after, nil
	}
	return status, nil
}

func (e *Etcd) defragment(ctx context.Context, endpoint string) error {
	if e.Embedded() {
		// The client in process lacks a part of etcd that this call needs, and would panic.
		return e.server.Server.Defragment()
	}
	_, err := e.Client.Defragment(ctx, endpoint)
	return err
}

func (e *Etcd) disarm(ctx context.Context) error {
	raised, err := e.Client.AlarmList(ctx)
	if err != nil {
		return err
	}
	for _, alarm := range raised.Alarms {
		if alarm.Alarm != etcdserverpb.AlarmType_NOSPACE {
			continue
		}
		if _, err := e.Client.AlarmDisarm(ctx, (*clientv3.AlarmMember)(alarm)); err != nil {
			return fmt.Errorf("clearing the alarm: %w", err)
		}
	}
	return nil
}
