package members

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// container is one run of a container, whose log is being printed.
type container struct {
	*source
	pod, id string
	options corev1.PodLogOptions
	// last is the time of the last line that was printed, and atLast how many lines had that time.
	last   time.Time
	atLast int
}

// start prints the log of each container of a pod that has run, unless that has begun already.
func (s *source) start(ctx context.Context, pod *corev1.Pod, first bool) {
	for _, status := range statuses(pod) {
		id := runOf(pod, status)
		if status.ContainerID == "" || s.started.Has(id) || s.Container != "" && s.Container != status.Name {
			continue
		}
		s.started.Insert(id)
		// The times let a stream that broke be taken up where it ended.
		c := &container{source: s, pod: pod.Name, id: id, options: corev1.PodLogOptions{Container: status.Name, Follow: s.Follow, Timestamps: true}}
		if s.Tail >= 0 && first {
			c.options.TailLines = &s.Tail
		}
		if s.Since > 0 {
			c.options.SinceSeconds = new(int64(math.Ceil(s.Since.Seconds())))
		}
		s.running.Go(func() { c.run(ctx) })
	}
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func runOf(pod *corev1.Pod, status corev1.ContainerStatus) string {
	return fmt.Sprint(pod.UID, "/", status.Name, "/", status.ContainerID)
}

func (c *container) run(ctx context.Context) {
	for {
		err := c.stream(ctx)
		// Where the whole member is down, its source tells of that once for all its containers.
		if err != nil && (!c.Follow || !apierrors.IsServiceUnavailable(err) && !errors.Is(err, errBroken)) {
			c.trouble(ctx, c.id, c.failure(fmt.Errorf("pod %s, container %s: %w", c.pod, c.options.Container, err), c.Timeout))
		}
		if !c.Follow || apierrors.IsForbidden(err) || c.isOver(ctx, err == nil) || !pause(ctx) {
			return
		}
	}
}

// isOver reports whether the member has no more to give of this run's log.
func (c *container) isOver(ctx context.Context, readToEnd bool) bool {
	pod, err := c.kube.CoreV1().Pods(c.Namespace).Get(ctx, c.pod, metav1.GetOptions{})
	if err != nil {
		return apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
	}
	return !slices.ContainsFunc(statuses(pod), func(status corev1.ContainerStatus) bool {
		return runOf(pod, status) == c.id && (status.State.Running != nil || !readToEnd)
	})
}

var errBroken = errors.New("the stream broke")

// stream prints what one request gives, but for the lines that an earlier one gave.
func (c *container) stream(ctx context.Context) error {
	options := c.options
	if !c.last.IsZero() {
		options.TailLines, options.SinceSeconds, options.SinceTime = nil, nil, &metav1.Time{Time: c.last}
	}
	body, err := c.kube.CoreV1().Pods(c.Namespace).GetLogs(c.pod, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	prefix := fmt.Sprintf("[%s/%s/%s]", c.name, c.pod, c.options.Container)
	lines, resumeAt, repeats := bufio.NewReader(body), c.last, c.atLast
	for {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return errBroken
		}
		if line == "" {
			return nil
		}
		line = strings.TrimSuffix(line, "\n")
		stamp, text, _ := strings.Cut(line, " ")
		at, unstamped := time.Parse(time.RFC3339Nano, stamp)
		switch {
		case unstamped != nil:
			c.print(prefix, line)
			continue
		case at.Before(resumeAt):
			continue
		case at.Equal(resumeAt) && repeats > 0:
			repeats--
			continue
		case at.Equal(c.last):
			c.atLast++
		case at.After(c.last):
			c.last, c.atLast = at, 1
		}
		if c.Timestamps {
			text = line
		}
		c.print(prefix, text)
	}
}
