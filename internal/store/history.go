package store

import (
	"errors"
	"sort"
	"time"
)

const (
	// historyAge and historyBytes bound how far back a watch can resume or a paged list continue.
	historyAge   = 5 * time.Minute
	historyBytes = 64 << 20
	// changeOverhead is about what remembering a change costs besides the old value.
	changeOverhead = 512
	// viewOverhead is what it costs again in each view, which shares the values.
	viewOverhead = 128
)

// ErrExpired means that the changes since a revision are no longer known.
var ErrExpired = errors.New("the revision is too old")

// history remembers recent changes, by workspace and resource. One workspace's writes can shorten
// how far back the others reach, but never expire a revision after which a workspace did not change.
type history struct {
	// since is the revision at which the cache was loaded.
	since int64
	logs  map[string]map[Resource]*changeLog
	// forgotten is, for each workspace, the last revision of a log that has been dropped.
	// Views come and go unannounced, so they share one entry.
	forgotten map[string]int64
	// aged is the revision of the last change that was forgotten for its age, in any workspace.
	aged int64
	// queue has one entry for each remembered change, oldest first.
	queue []remembered
	bytes int
}

// changeLog exists while it has changes or cursors.
type changeLog struct {
	workspace string
	resource  Resource
	changes   []Change
	// forgotten is the revision after which changes is complete.
	forgotten int64
	cursors   map[*Cursor]struct{}
	ended     bool
}

type remembered struct {
	log   *changeLog
	at    time.Time
	bytes int
}

func newHistory() history {
	return history{logs: map[string]map[Resource]*changeLog{}, forgotten: map[string]int64{}}
}

// peek returns a resource's log, or the empty one that open would make.
func (h *history) peek(workspace string, resource Resource) *changeLog {
	if log := h.logs[workspace][resource]; log != nil {
		return log
	}
	return &changeLog{workspace: workspace, resource: resource, forgotten: max(h.since, h.forgotten[forgottenKey(workspace)])}
}

func forgottenKey(workspace string) string {
	if IsView(workspace) {
		return viewPrefix
	}
	return workspace
}

func (h *history) open(workspace string, resource Resource) *changeLog {
	log := h.peek(workspace, resource)
	if h.logs[workspace] == nil {
		h.logs[workspace] = map[Resource]*changeLog{}
	}
	h.logs[workspace][resource] = log
	return log
}

func (h *history) dropIfUnused(log *changeLog) {
	if len(log.changes) > 0 || len(log.cursors) > 0 || h.logs[log.workspace][log.resource] != log {
		return
	}
	delete(h.logs[log.workspace], log.resource)
	if len(h.logs[log.workspace]) == 0 {
		delete(h.logs, log.workspace)
	}
	if key := forgottenKey(log.workspace); log.ended {
		delete(h.forgotten, key)
	} else {
		h.forgotten[key] = max(h.forgotten[key], log.forgotten)
	}
}

func (h *history) record(workspace string, change Change, now time.Time) {
	log := h.open(workspace, change.Object().Resource)
	log.changes = append(log.changes, change)
	log.wake()

	entry := remembered{log: log, at: now, bytes: changeOverhead}
	if IsView(workspace) {
		entry.bytes = viewOverhead
	} else if change.Old != nil {
		entry.bytes += len(change.Old.value)
	}
	h.queue = append(h.queue, entry)
	h.bytes += entry.bytes
	h.trim(now)
}

// trim forgets the oldest changes until the rest are within the bounds.
func (h *history) trim(now time.Time) {
	for len(h.queue) > 0 && (h.bytes > historyBytes || now.Sub(h.queue[0].at) > historyAge) {
		log := h.queue[0].log
		if now.Sub(h.queue[0].at) > historyAge {
			h.aged = log.changes[0].Revision
		}
		h.bytes -= h.queue[0].bytes
		h.queue[0] = remembered{}
		h.queue = h.queue[1:]

		log.forgotten = log.changes[0].Revision
		log.changes[0] = Change{}
		log.changes = log.changes[1:]
		h.dropIfUnused(log)
	}
}

// endWorkspace ends a purged workspace's cursors, once they have read what is left.
func (h *history) endWorkspace(workspace string) {
	for _, log := range h.logs[workspace] {
		log.ended = true
		log.wake()
	}
}

// restart forgets everything, because changes before this revision were missed.
func (h *history) restart(revision int64) {
	for _, logs := range h.logs {
		for _, log := range logs {
			log.forgotten = revision
			log.wake()
		}
	}
	*h = newHistory()
	h.since = revision
}

func (log *changeLog) wake() {
	for cursor := range log.cursors {
		select {
		case cursor.changed <- struct{}{}:
		default:
		}
	}
}

// after returns the changes that followed a revision. The slice is valid while the lock is held.
func (log *changeLog) after(revision int64) ([]Change, error) {
	if revision < log.forgotten {
		return nil, ErrExpired
	}
	first := sort.Search(len(log.changes), func(i int) bool { return log.changes[i].Revision > revision })
	return log.changes[first:], nil
}
