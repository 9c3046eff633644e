// Package backup gives out a hub's data, or one workspace's, as of one revision, and takes a workspace's in.
//
// What it gives out has every Cluster paused, so that nothing is delivered or pruned from an old state before
// somebody has seen what that would change. Restoring a whole hub needs no server, and is package hub's.
package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/klog/v2"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/relay"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/store"
)

var clusters = store.ResourceOf(fleetv1.ClusterResource.GroupResource())

// Backups serves the routes.
type Backups struct {
	runtime    *reconcile.Runtime
	authorizer authorizer.Authorizer
	keys       func() (map[string][]byte, error)
	anchors    *reconcile.Stored[*corev1alpha1.LogicalCluster]
	workspaces *reconcile.Stored[*tenancyv1alpha1.Workspace]
	// exporting has the IDs of the workspaces that are being exported.
	exporting sync.Map
}

// Register adds the controller that undoes failed imports. keys reads the files of pki/.
func Register(r *reconcile.Runtime, a authorizer.Authorizer, keys func() (map[string][]byte, error)) *Backups {
	b := &Backups{
		runtime: r, authorizer: a, keys: keys,
		anchors:    reconcile.NewStored[*corev1alpha1.LogicalCluster](r, corev1alpha1.LogicalClusters),
		workspaces: reconcile.NewStored[*tenancyv1alpha1.Workspace](r, tenancyv1alpha1.Workspaces),
	}
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "failed imports", Run: b.undoImport}, b.anchors.Where(isHalfFilled))
	return b
}

// Routes returns the handlers, by pattern.
func (b *Backups) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET " + archive.BackupPath:  relay.Handler(b.backUp),
		"GET " + archive.ExportPath:  relay.Handler(b.export),
		"POST " + archive.ImportPath: relay.Handler(b.importInto),
	}
}

func forbidden(why string) error {
	return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(why))
}

func isHubAdmin(r *http.Request) bool {
	user, _ := request.UserFrom(r.Context())
	return authz.IsHubAdmin(user)
}

func (b *Backups) backUp(w http.ResponseWriter, r *http.Request) error {
	if !isHubAdmin(r) {
		return forbidden("only the hub's administrators may back it up")
	}
	s := b.runtime.Store()
	objects, state := s.All("")
	header := archive.Header{Kind: archive.Backup, Format: store.Format, Taken: time.Now().UTC().Truncate(time.Second), Entries: len(objects)}
	var errs [2]error
	header.Store, errs[0] = json.Marshal(state)
	header.Keys, errs[1] = b.keys()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	why := "the hub was restored from a backup of " + header.Taken.Format(time.RFC3339)
	send(w, header, func(i int) (archive.Entry, error) {
		value, err := valueOf(objects[i], func(cluster *fleetv1.Cluster) { cluster.PauseForReview(why) })
		if err != nil {
			return archive.Entry{}, err
		}
		return s.Sealed(r.Context(), objects[i], value)
	})
	return nil
}

// send answers with an archive. The client sees a failure as one that is cut short.
func send(w http.ResponseWriter, header archive.Header, entry func(int) (archive.Entry, error)) {
	w.Header().Set("Content-Type", "application/gzip")
	if err := archive.Write(w, header, entry); err != nil {
		klog.ErrorS(err, "Could not send an archive", "kind", header.Kind)
	}
}

// valueOf returns an object's encoding. A Cluster goes through pause first.
func valueOf(object *store.Object, pause func(*fleetv1.Cluster)) ([]byte, error) {
	if object.Resource != clusters {
		return object.Value()
	}
	return edited(object, func(cluster *fleetv1.Cluster) {
		cluster.Generation++
		pause(cluster)
	})
}

func edited[T store.Typed](object *store.Object, edit func(T)) ([]byte, error) {
	stored, err := store.Glance[T](object)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", object.Path(), err)
	}
	changed := stored.DeepCopyObject().(T)
	changed.SetResourceVersion("")
	edit(changed)
	return json.Marshal(changed)
}
