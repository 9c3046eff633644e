package member

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"
	"k8s.io/klog/v2"
)

const (
	listTimeout  = 2 * time.Minute
	watchTimeout = 10 * time.Minute
	// shortestWatch spaces the requests to a member that closes every watch at once.
	shortestWatch = time.Second
	firstRelist   = 100 * time.Millisecond
	lastRelist    = 5 * time.Second
)

// watch keeps the rows of one query. It is not client-go's reflector, which hides a failing watch
// from its store: here that makes the objects unknown.
type watch struct {
	objects *Objects
	query   Query
	member  Member
	list    pager.ListPageFunc
	follow  func(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
	cancel  context.CancelFunc
	done    chan struct{}
	hurry   chan struct{}

	// mu guards the fields below and the query's rows. It comes before any table's lock.
	mu sync.RWMutex
	// unknown is why the rows cannot be trusted, or nil.
	unknown error
	// version is the resourceVersion through which the member has reported.
	version          string
	present, deleted map[ObjectKey]*Object
}

func newWatch(objects *Objects, query Query, member Member) (*watch, error) {
	w := &watch{
		objects: objects, query: query, member: member, done: make(chan struct{}), hurry: make(chan struct{}, 1),
		unknown: ErrUnsynced, present: map[ObjectKey]*Object{}, deleted: map[ObjectKey]*Object{},
	}
	if !query.MetadataOnly {
		client, err := NewClient(member.Connection, query.Kind, query.Namespace)
		w.list, w.follow = client.List, client.Watch
		return w, err
	}
	client, err := metadata.NewForConfig(member.Connection.Config())
	if err != nil {
		return nil, err
	}
	resource := client.Resource(query.Kind.GroupVersionResource()).Namespace(query.Namespace)
	w.list = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return resource.List(ctx, options)
	}
	w.follow = resource.Watch
	return w, nil
}

func (w *watch) start() {
	// Failures are told to readers, who put them in a status. client-go need not log them too.
	ctx := klog.NewContext(w.member.Connection.Context(), klog.Logger{})
	ctx, w.cancel = context.WithCancel(ctx)
	go w.run(ctx)
}

// stop ends the watch and removes its rows.
func (w *watch) stop() {
	w.cancel()
	<-w.done
	w.mu.Lock()
	defer w.mu.Unlock()
	for key := range w.present {
		w.objects.present.rows.Delete(key)
	}
	for key := range w.deleted {
		w.objects.deleted.rows.Delete(key)
	}
}

func (w *watch) run(ctx context.Context) {
	defer close(w.done)
	defer w.lose(ErrUnsynced)
	for delay := firstRelist; ctx.Err() == nil; delay = min(2*delay, lastRelist) {
		began := time.Now()
		err := w.relist(ctx)
		for err == nil {
			err = w.watchOnce(ctx)
		}
		w.lose(explain(err))
		if time.Since(began) > lastRelist {
			delay = firstRelist
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(delay, 0.2)):
		case <-w.hurry:
			delay = firstRelist / 2
		}
	}
}

// explain returns what readers should be told of a failure.
func explain(err error) error {
	var status apierrors.APIStatus
	switch {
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

func (w *watch) relist(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, _, err := pager.New(w.list).List(ctx, metav1.ListOptions{LabelSelector: w.query.Labels, FieldSelector: w.query.Fields})
	if err != nil {
		return err
	}
	objects, err := ObjectsOf(list)
	if err != nil {
		return err
	}
	listMeta, err := meta.ListAccessor(list)
	if err != nil {
		return err
	}
	w.replace(objects, listMeta.GetResourceVersion())
	return nil
}

// watchOnce follows one watch request to its end.
func (w *watch) watchOnce(ctx context.Context) error {
	began, timeout := time.Now(), wait.Jitter(watchTimeout, 0.5)
	// This goroutine alone writes version, so it needs no lock to read it.
	events, err := w.follow(ctx, metav1.ListOptions{
		LabelSelector: w.query.Labels, FieldSelector: w.query.Fields, ResourceVersion: w.version,
		AllowWatchBookmarks: true, TimeoutSeconds: new(int64(timeout.Seconds())),
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == apiwatch.Error {
			// Most often the version has expired. Listing again shows whether it is worse.
			return ErrUnsynced
		}
		object, err := NewObject(event.Object)
		if err != nil {
			return err
		}
		w.observe(event.Type, object)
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

func (w *watch) keyOf(object *Object) ObjectKey {
	return ObjectKey{Query: w.query, Namespace: object.Namespace, Name: object.Name}
}

func (w *watch) replace(objects []*Object, version string) {
	listed := map[ObjectKey]*Object{}
	for _, object := range objects {
		listed[w.keyOf(object)] = object
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for key := range w.present {
		if listed[key] == nil {
			w.objects.present.rows.Delete(key)
		}
	}
	for key, object := range listed {
		w.objects.present.rows.Set(key, object)
	}
	w.present, w.version, w.unknown = listed, version, nil
	w.objects.status.Wake(w.query)
}

func (w *watch) lose(why error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unknown == nil || w.unknown.Error() != why.Error() {
		w.unknown = why
		w.objects.status.Wake(w.query)
	}
}

func (w *watch) observe(event apiwatch.EventType, object *Object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.version = object.ResourceVersion
	key := w.keyOf(object)
	if event == apiwatch.Deleted && w.query.KeepDeleted {
		w.deleted[key] = object
		w.objects.deleted.rows.Set(key, object)
	}
	switch held := w.present[key]; {
	case event == apiwatch.Bookmark:
	case held != nil && isAfter(held.ResourceVersion, object.ResourceVersion):
		// The answer to a later write is already here.
	case event == apiwatch.Deleted:
		delete(w.present, key)
		w.objects.present.rows.Delete(key)
	default:
		w.hold(object)
	}
}

func (w *watch) written(object *Object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	held := w.present[w.keyOf(object)]
	if w.unknown == nil && isAfter(object.ResourceVersion, w.version) && (held == nil || isAfter(object.ResourceVersion, held.ResourceVersion)) {
		w.hold(object)
	}
}

// hold needs the lock.
func (w *watch) hold(object *Object) {
	key := w.keyOf(object)
	if held := w.present[key]; held == nil || held.ResourceVersion != object.ResourceVersion {
		w.present[key] = object
		w.objects.present.rows.Set(key, object)
	}
}

func (w *watch) forget(object *Object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if key := w.keyOf(object); w.deleted[key] == object {
		delete(w.deleted, key)
		w.objects.deleted.rows.Delete(key)
	}
}
