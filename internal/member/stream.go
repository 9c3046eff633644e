package member

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/klog/v2"

	"github.com/atoll-dev/atoll/internal/egress"
)

const (
	listTimeout  = 2 * time.Minute
	watchTimeout = 10 * time.Minute
	// shortestWatch spaces the requests to a member that closes every watch at once.
	shortestWatch = time.Second
	firstRelist   = 100 * time.Millisecond
	lastRelist    = 5 * time.Second
)

// streamKey is what one watch asks of which member.
type streamKey struct {
	connection *Connection
	// workspace is the one that owns the connection.
	memberID, workspace       string
	kind                      Kind
	namespace, labels, fields string
	metadataOnly              bool
}

// stream lists and watches for any number of views, and keeps their objects. It is not client-go's reflector,
// which hides a failing watch from its store: here that makes the objects unknown.
type stream struct {
	key streamKey
	*packer
	list   func(context.Context, metav1.ListOptions) (page, error)
	follow func(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
	cancel context.CancelFunc
	done   chan struct{}
	hurry  chan struct{}
	// users counts the taps. The lock of streams guards it.
	users int

	// mu guards the fields below. It comes before a view's lock, and that before any table's.
	mu sync.Mutex
	// unknown is why the objects cannot be trusted, or nil.
	unknown error
	// version is the resourceVersion through which the member has reported.
	version string
	// present is changed only under the lock. views are its readers, by home.
	present shelf
	views   map[string]sets.Set[*view]
	// weight is that of the present objects.
	weight int
}

func startStream(key streamKey, packer *packer) (*stream, error) {
	s := &stream{
		key: key, packer: packer, done: make(chan struct{}), hurry: make(chan struct{}, 1),
		unknown: ErrUnsynced, present: shelf{homes: map[string]map[string]*packed{}}, views: map[string]sets.Set[*view]{},
	}
	if err := s.connect(); err != nil {
		return nil, err
	}
	// Failures are told to readers, who put them in a status. client-go need not log them too.
	ctx := klog.NewContext(key.connection.Context(), klog.Logger{})
	ctx, s.cancel = context.WithCancel(ctx)
	go s.run(ctx)
	return s, nil
}

func (s *stream) connect() error {
	if !s.key.metadataOnly {
		client, err := NewClient(s.key.connection, s.key.kind, s.key.namespace)
		s.list, s.follow = client.page, client.Watch
		return err
	}
	client, err := metadata.NewForConfig(s.key.connection.Config())
	if err != nil {
		return err
	}
	resource := client.Resource(s.key.kind.GroupVersionResource()).Namespace(s.key.namespace)
	s.list = func(ctx context.Context, options metav1.ListOptions) (page, error) {
		list, err := resource.List(ctx, options)
		return page{decode: func() (runtime.Object, error) { return list, nil }}, err
	}
	s.follow = resource.Watch
	return nil
}

func (s *stream) stop() {
	s.cancel()
	<-s.done
}

func (s *stream) run(ctx context.Context) {
	defer close(s.done)
	defer s.lose(ErrUnsynced)
	for delay := firstRelist; ctx.Err() == nil; delay = min(2*delay, lastRelist) {
		began := time.Now()
		why := explain(s.keepUp(ctx))
		s.lose(why)
		if time.Since(began) > lastRelist {
			delay = firstRelist
		}
		if errors.Is(why, errTooMuch) {
			s.dropAll()
			delay = afterTooMuch
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(delay, 0.2)):
		case <-s.hurry:
			delay = firstRelist / 2
		}
	}
}

// keepUp lists and then watches, until either fails. It decodes what a tenant's member sends, so it survives a panic.
func (s *stream) keepUp(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			klog.ErrorS(err, "A watch of a member crashed", "kind", s.key.kind.GroupKind(), "stack", string(debug.Stack()))
		}
	}()
	if err = s.relist(ctx, pageSize); errors.Is(err, egress.ErrTooLong) {
		err = s.relist(ctx, smallPageSize)
	}
	for err == nil {
		err = s.watchOnce(ctx)
	}
	return err
}

// explain returns what readers should be told of a failure.
func explain(err error) error {
	var status apierrors.APIStatus
	switch {
	case errors.Is(err, errTooMuch), errors.Is(err, egress.ErrTooLong):
		return errTooMuch
	case apierrors.IsNotFound(err):
		return ErrNotServed
	case apierrors.IsResourceExpired(err), errors.Is(err, ErrUnsynced), errors.Is(err, ErrUnavailable), errors.Is(err, context.Canceled):
		return ErrUnsynced
	case errors.As(err, &status):
		return err
	default:
		// The text of a network error holds ports that differ each time.
		return errors.New("the member does not answer a list or a watch")
	}
}

// watchOnce follows one watch request to its end.
func (s *stream) watchOnce(ctx context.Context) error {
	began, timeout := time.Now(), wait.Jitter(watchTimeout, 0.5)
	// A member that hangs does not end the watch when it was asked to.
	request, cancel := context.WithTimeout(ctx, timeout+listTimeout)
	defer cancel()
	request, meter := egress.WithMeter(request)
	// This goroutine alone writes version, so it needs no lock to read it.
	events, err := s.follow(request, metav1.ListOptions{
		LabelSelector: s.key.labels, FieldSelector: s.key.fields, ResourceVersion: s.version,
		AllowWatchBookmarks: true, TimeoutSeconds: new(int64(timeout.Seconds())),
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if taken := meter.Swap(0); event.Type == apiwatch.Error && taken > longestAnswer {
			return errTooMuch
		}
		if event.Type == apiwatch.Error {
			// Most often the version has expired. Listing again shows whether it is worse.
			return ErrUnsynced
		}
		if event.Type != apiwatch.Deleted && s.passEcho(event.Object) {
			continue
		}
		object, err := NewObject(event.Object)
		if err != nil {
			return err
		}
		if s.observe(event.Type, object) > heaviestStream {
			return errTooMuch
		}
	}
	sleep(ctx, shortestWatch-time.Since(began))
	return ctx.Err()
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
