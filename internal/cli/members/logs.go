package members

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/util/workqueue"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

// retryPause lies between two attempts to follow a member or a container.
const retryPause = 2 * time.Second

// LogOptions say whose logs to print.
type LogOptions struct {
	Scope
	Kind, Name string
	// Container is empty for all of a pod's.
	Container string
	Follow    bool
	// Since, unless it is 0, and Tail, unless it is negative, limit what was logged before the command began.
	Since      time.Duration
	Tail       int64
	Timestamps bool
}

// logs is one run of the command.
type logs struct {
	LogOptions
	running sync.WaitGroup
	// stop ends the run, for when nobody reads its output any more.
	stop context.CancelCauseFunc

	mu            sync.Mutex
	out, progress io.Writer
	// troubles has the last failure that was told of each source, until it works again.
	troubles map[string]string
}

// source is the workload on one member.
type source struct {
	*logs
	*member
	// selection picks its pods, and firstPods are those that it had when the command began.
	selection metav1.ListOptions
	firstPods []corev1.Pod
	// started has the containers whose logs are printed, or have been.
	started sets.Set[string]
}

// Logs prints the logs of a workload's pods on every member in scope, a line at a time. While it follows
// them, it takes up new pods and members that come back. It ends with ctx then, and without an error.
func Logs(ctx context.Context, workspace *client.Workspace, options LogOptions, out, progress io.Writer) error {
	members, err := options.find(ctx, workspace)
	if err != nil {
		return err
	}
	l := &logs{LogOptions: options, out: out, progress: progress, troubles: map[string]string{}}
	run, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	l.stop = stop
	sources, outcomes := make([]*source, len(members)), make([]error, len(members))
	workqueue.ParallelizeUntil(run, atOnce, len(members), func(i int) {
		sources[i] = &source{logs: l, member: members[i], started: sets.New[string]()}
		outcomes[i] = sources[i].list(run, true)
		if l.Follow {
			l.running.Go(func() { sources[i].follow(run, outcomes[i]) })
		}
	})
	if err := l.checkFound(sources, outcomes); err != nil {
		stop(err)
	}
	l.running.Wait()
	switch {
	case l.Follow && ctx.Err() != nil:
		return nil
	case run.Err() != nil:
		return context.Cause(run)
	case len(l.troubles) > 0:
		return errors.New("these logs are incomplete")
	default:
		return nil
	}
}

// checkFound fails unless some member has the workload, and the container if one was named.
func (l *logs) checkFound(sources []*source, outcomes []error) error {
	var pods []corev1.Pod
	for i, s := range sources {
		if s != nil && outcomes[i] == nil {
			pods = append(pods, s.firstPods...)
		}
	}
	named := func(c corev1.Container) bool { return c.Name == l.Container }
	switch {
	case !slices.Contains(outcomes, nil) && slices.ContainsFunc(outcomes, isAbsence):
		return fmt.Errorf("no cluster that answered has %s/%s in namespace %s", l.Kind, l.Name, l.Namespace)
	case !slices.Contains(outcomes, nil):
		return fmt.Errorf("no cluster gave the logs of %s/%s", l.Kind, l.Name)
	case len(pods) == 0:
		l.say(fmt.Sprintf("%s/%s has no pods yet", l.Kind, l.Name))
	case l.Container != "" && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), named)
	}):
		return fmt.Errorf("no pod of %s/%s has a container %s", l.Kind, l.Name, l.Container)
	}
	return nil
}

// list finds the workload's pods, and starts to print what they log. It tells of any failure but absence.
func (s *source) list(ctx context.Context, first bool) (err error) {
	asking, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	var pods *corev1.PodList
	if s.selection, err = s.podsOf(asking, s.Namespace, s.Kind, s.Name); err == nil {
		pods, err = s.kube.CoreV1().Pods(s.Namespace).List(asking, s.selection)
	}
	if err != nil && !isAbsence(err) {
		s.trouble(ctx, s.name, s.failure(err, s.Timeout))
		return err
	}
	s.trouble(ctx, s.name, nil)
	if err != nil {
		return err
	}
	s.selection.ResourceVersion = pods.ResourceVersion
	if first {
		s.firstPods = pods.Items
	}
	for _, pod := range pods.Items {
		s.start(ctx, &pod, first)
	}
	return nil
}

// follow watches for pods until ctx ends. listed is the outcome of the first list.
func (s *source) follow(ctx context.Context, listed error) {
	for {
		if listed == nil {
			s.watch(ctx)
		}
		if !pause(ctx) {
			return
		}
		listed = s.list(ctx, false)
	}
}

func (s *source) watch(ctx context.Context) {
	events, err := s.kube.CoreV1().Pods(s.Namespace).Watch(ctx, s.selection)
	if err != nil {
		// Listing again and again does as well, and tells if the member is down.
		return
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if pod, ok := event.Object.(*corev1.Pod); ok && event.Type != watch.Deleted {
			s.start(ctx, pod, false)
		}
	}
}

// pause waits before another attempt, and reports false if ctx has ended.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryPause):
		return true
	}
}

// trouble tells of a failure once, or with nil forgets it.
func (l *logs) trouble(ctx context.Context, subject string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		delete(l.troubles, subject)
	} else if ctx.Err() == nil && l.troubles[subject] != err.Error() {
		l.troubles[subject] = err.Error()
		fmt.Fprintln(l.progress, printers.EscapeTerminal(err.Error()))
	}
}

func (l *logs) say(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(l.progress, message)
}

func (l *logs) print(prefix, line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := fmt.Fprintln(l.out, prefix, line); err != nil {
		l.stop(err)
	}
}
