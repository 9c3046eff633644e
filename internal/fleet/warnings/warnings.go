// Package warnings repeats members' warning events about copies in the workspace, as events about the
// objects that they are copies of. There "kubectl describe" shows them, and they expire like any other.
package warnings

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// spacing is the least time between two writes of one event.
	spacing = time.Second
	// maxMessage is in characters.
	maxMessage = 1000
)

type relay struct {
	catalog  *catalog.Catalog
	delivery *delivery.Engine
	events   *reconcile.Stored[*corev1.Event]
	written  *reconcile.Table[member.ObjectKey, time.Time]
}

// Register adds the controllers that watch members' warnings, and repeat them.
func Register(r *reconcile.Runtime, kinds *catalog.Catalog, engine *delivery.Engine) {
	w := &relay{
		catalog: kinds, delivery: engine,
		events:  reconcile.NewStored[*corev1.Event](r, corev1.SchemeGroupVersion.WithResource("events")),
		written: reconcile.NewTable[member.ObjectKey, time.Time](r, nil),
	}
	reconcile.Derive(r, "warning watches", reconcile.WorkspaceOf, func(pass *reconcile.Pass, cluster store.Key) error {
		engine.Objects().Need(pass, query(cluster), w)
		return nil
	}, engine.Supplied())
	warnings := reconcile.MapKeys(engine.Objects().Keys(), func(key member.ObjectKey) (member.ObjectKey, bool) {
		return key, key.Query == query(key.Query.Cluster)
	})
	reconcile.Register(r, reconcile.Controller[member.ObjectKey]{
		Name: "members' warnings", Run: w.repeat, PerLane: 2, Lane: func(key member.ObjectKey) string { return key.Query.Cluster.Workspace },
	}, warnings)
}

func query(cluster store.Key) member.Query {
	kind := member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Event"), Resource: "events"}
	return member.Query{Cluster: cluster, Kind: kind, Fields: "type=" + corev1.EventTypeWarning}
}

func (w *relay) repeat(pass *reconcile.Pass, key member.ObjectKey) error {
	last, _ := w.written.Peek(key)
	w.written.Put(pass, key, last)
	if next := last.Add(spacing); time.Now().Before(next) {
		pass.RunAgainAt(next)
		return nil
	}
	seen, _ := w.delivery.Objects().Get(pass, key)
	var theirs corev1.Event
	if seen == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(seen.Content, &theirs) != nil {
		return nil
	}
	cluster := key.Query.Cluster
	about, found := w.original(pass, cluster, theirs.InvolvedObject)
	if !found {
		return nil
	}
	ours := translate(&theirs, cluster.Name, about)
	old, exists := w.events.Get(pass, store.Key{Workspace: cluster.Workspace, Namespace: ours.Namespace, Name: ours.Name})
	if exists && old.Count == ours.Count && old.Message == ours.Message {
		return nil
	}
	w.written.Put(pass, key, time.Now())
	var err error
	if exists {
		ours.ObjectMeta = old.ObjectMeta
		_, err = w.events.Update(pass, cluster.Workspace, ours)
	} else {
		_, err = w.events.Create(pass, cluster.Workspace, ours)
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		// The namespace is being deleted, or a quota is used up. An event is not worth a retry.
		return reconcile.Stall(err)
	}
	return err
}

// original returns the workspace's object of which an event's subject is the copy, and whether it is one.
func (w *relay) original(pass *reconcile.Pass, cluster store.Key, subject corev1.ObjectReference) (corev1.ObjectReference, bool) {
	id := delivery.ObjectID{GroupKind: subject.GroupVersionKind().GroupKind(), Namespace: subject.Namespace, Name: subject.Name}
	live := w.delivery.Live(pass, delivery.Copy{Cluster: cluster, Object: id})
	if live == nil || subject.UID != "" && subject.UID != live.UID {
		return corev1.ObjectReference{}, false
	}
	kind, served := w.catalog.KindNamed(pass, cluster.Workspace, id.GroupKind)
	object := pass.Object(kind.Resource, delivery.Subject{Workspace: cluster.Workspace, Object: id}.Key())
	if !served || object == nil {
		return corev1.ObjectReference{}, false
	}
	meta, err := object.Meta()
	if err != nil {
		return corev1.ObjectReference{}, false
	}
	return corev1.ObjectReference{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: id.Namespace, Name: id.Name, UID: meta.GetUID(), FieldPath: subject.FieldPath,
	}, true
}

// translate returns the workspace's event for a member's, whichever of the two APIs that was written in.
func translate(theirs *corev1.Event, cluster string, about corev1.ObjectReference) *corev1.Event {
	message := []rune(theirs.Message)
	if about.Kind == "Secret" && about.APIVersion == "v1" {
		message = []rune("the cluster's own words are withheld for a Secret")
	}
	first := cmp.Or(theirs.FirstTimestamp, metav1.Time(theirs.EventTime), theirs.CreationTimestamp)
	count, last := max(theirs.Count, 1), cmp.Or(theirs.LastTimestamp, first)
	if theirs.Series != nil {
		count, last = theirs.Series.Count, metav1.Time(theirs.Series.LastObservedTime)
	}
	name := sha256.Sum256([]byte(cluster + "/" + string(theirs.UID) + "/" + string(about.UID)))
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), Name: fmt.Sprintf("member.%x", name[:12])},
		InvolvedObject: about,
		Type:           corev1.EventTypeWarning,
		Reason:         theirs.Reason,
		Message:        "cluster " + cluster + ": " + string(message[:min(len(message), maxMessage)]),
		Source:         corev1.EventSource{Component: cmp.Or(theirs.Source.Component, theirs.ReportingController), Host: cluster},
		Count:          count, FirstTimestamp: first, LastTimestamp: last,
	}
}
