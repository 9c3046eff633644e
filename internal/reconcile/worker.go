package reconcile

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

const (
	slowRun    = time.Second
	firstRetry = 20 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// work makes one run, and then more of the same controller while any is ready.
func (r *Runtime) work(pass *Pass) {
	q := pass.task.queue
	for pass != nil {
		slow := time.AfterFunc(slowRun, func() { r.replaceWorker(q) })
		err := r.measure(pass)
		replaced := !slow.Stop()
		pass.finish(err)

		r.mu.Lock()
		r.conclude(pass, err)
		if replaced {
			pass = nil
			r.dispatch(q)
		} else if pass = r.next(q); pass == nil {
			q.active--
		}
		r.mu.Unlock()
	}
}

// workOn is work for a lane's dedicated worker.
func (r *Runtime) workOn(l *lane, pass *Pass) {
	q := pass.task.queue
	for pass != nil {
		err := r.measure(pass)
		pass.finish(err)

		r.mu.Lock()
		r.conclude(pass, err)
		if pass, l.hasOwn = nil, r.isRunning() && q.mayStart(l); l.hasOwn {
			pass = r.begin(l)
		}
		r.dispatch(q)
		r.mu.Unlock()
	}
}

func (p *Pass) finish(err error) {
	p.commitRows(err)
	p.task.log(p, err)
}

// replaceWorker gives the place of a worker whose run is slow to another. The slow one ends with that run.
func (r *Runtime) replaceWorker(q *queue) {
	r.mu.Lock()
	defer r.mu.Unlock()
	q.active--
	r.dispatch(q)
}

func (r *Runtime) run(pass *Pass) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err = fmt.Errorf("%w: %v", errPanic, cause); err.Error() != pass.task.logged {
				pass.task.logged = err.Error()
				klog.ErrorS(err, "Controller crashed", "key", pass.task, "stack", string(debug.Stack()))
			}
		}
	}()
	if !pass.task.queue.derives {
		if err := r.store.CatchUp(pass); err != nil {
			return Quiet(err)
		}
	}
	err = pass.task.queue.run(pass, pass.task.key)
	if pass.doubt != nil {
		return pass.doubt
	}
	return err
}

// log reports a failure unless it is expected, or the same as the last.
func (t *task) log(pass *Pass, err error) {
	switch {
	case err == nil:
		t.logged = ""
	case pass.Err() != nil, isStalled(err), errors.As(err, &quietError{}), isStale(err):
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
	case err.Error() != t.logged:
		t.logged = err.Error()
		klog.ErrorS(err, "Controller failed; retrying", "key", t)
	}
}

func isStalled(err error) bool { return errors.As(err, &stalledError{}) }

func isStale(err error) bool { return errors.Is(err, ErrStale) }

// conclude decides what follows a run. It needs the runtime's lock.
func (r *Runtime) conclude(pass *Pass, err error) {
	t := pass.task
	r.noteOutcome(t, err)
	r.repay(t, pass.cause)
	again := pass.again
	switch {
	case err == nil || isStalled(err):
		t.failures = 0
	case isStale(err):
		// The change that made it stale has woken it.
	default:
		if retry := time.Now().Add(backOff(t.failures)); again.IsZero() || retry.Before(again) {
			again = retry
		}
		t.failures++
	}
	// A task that was woken meanwhile may begin its next run in release.
	woken := t.due != 0
	if woken && !t.queue.derives {
		// No further change can matter to it. One that derives must still learn of an earlier cause.
		r.readers.unsubscribe(t)
	}
	r.release(t)
	switch {
	case woken:
	case pass.last && err == nil:
		r.readers.unsubscribe(t)
		t.queue.forget(t.key)
	case !again.IsZero():
		r.wakeAt(t, again)
	default:
		r.readers.rest(t)
		if t.failures == 0 && t.logged == "" {
			t.activity = nil
		}
	}
}

func backOff(failures int) time.Duration {
	return wait.Jitter(min(firstRetry<<min(failures, 16), lastRetry), 0.2)
}

func (r *Runtime) wakeAt(t *task, at time.Time) {
	var timer *time.Timer
	timer = time.AfterFunc(time.Until(at), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if t.activity != nil && t.timer == timer {
			r.wake(t, now)
		}
	})
	t.timer = timer
}
