// Package sharing lets one workspace export resources, others bind them, and the provider serve them all.
//
// Two controllers write status, and everything else is read from that status when a request needs it:
//   - An export's has its identity and, for each resource, a schema of which a copy is retained.
//   - A binding's has the resources that its workspace serves, and the claims that the provider has there.
//
// So the provider's view has no state of its own that could be stale. Its lists and watches are the store's
// views, whose windows each binding opens and closes in the revision that changes it.
package sharing

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/store"
)

// Sharing is the feature's controllers, admission check and virtual workspace.
type Sharing struct {
	runtime    *reconcile.Runtime
	catalog    *catalog.Catalog
	directory  *directory.Directory
	authorizer *authz.Authorizer
	hubURL     string

	schemas    *reconcile.Stored[*apisv1alpha1.APIResourceSchema]
	exports    *reconcile.Stored[*apis.APIExport]
	bindings   *reconcile.Stored[*apis.APIBinding]
	slices     *reconcile.Stored[*apisv1alpha1.APIExportEndpointSlice]
	secrets    *reconcile.Stored[*corev1.Secret]
	namespaces *reconcile.Stored[*corev1.Namespace]

	byIdentity *reconcile.Index[string, store.Key, *apis.APIExport]
	consumers  *reconcile.Index[offer, store.Key, *apis.APIBinding]
	retention  retention
	// unprovided says why an export's identity Secret could not be made.
	unprovided *reconcile.Table[store.Key, string]
	watches    *reconcile.Table[*openWatch, struct{}]
	// referring is read-locked by a run that may write a status which names a retained schema, from its first read
	// on. Whoever removes such a schema locks it.
	referring sync.RWMutex
}

// offer identifies an export to its consumers. One that is made again under the same name with another
// identity has none of them.
type offer struct {
	store.Key

	identity string
}

func offerOf(workspace string, export *apis.APIExport) offer {
	return offer{store.Key{Workspace: workspace, Name: export.Name}, export.Status.IdentityHash}
}

// takenBy returns the offer that a binding has taken, and whether it has found one yet.
func takenBy(binding *apis.APIBinding) (offer, bool) {
	status := binding.Status
	return offer{store.Key{Workspace: status.APIExportClusterName, Name: binding.Spec.Reference.Export.Name}, status.IdentityHash}, status.IdentityHash != ""
}

// New registers the controllers of a hub that clients know by hubURL.
func New(r *reconcile.Runtime, kinds *catalog.Catalog, workspaces *directory.Directory, authorizer *authz.Authorizer, hubURL string) *Sharing {
	s := &Sharing{
		runtime: r, catalog: kinds, directory: workspaces, authorizer: authorizer, hubURL: hubURL,
		schemas:    reconcile.NewStored[*apisv1alpha1.APIResourceSchema](r, apisv1alpha1.APIResourceSchemas),
		exports:    reconcile.NewStored[*apis.APIExport](r, apis.APIExports),
		bindings:   reconcile.NewStored[*apis.APIBinding](r, apis.APIBindings),
		slices:     reconcile.NewStored[*apisv1alpha1.APIExportEndpointSlice](r, apisv1alpha1.APIExportEndpointSlices),
		secrets:    reconcile.NewStored[*corev1.Secret](r, corev1.SchemeGroupVersion.WithResource("secrets")),
		namespaces: reconcile.NewStored[*corev1.Namespace](r, corev1.SchemeGroupVersion.WithResource("namespaces")),
		unprovided: reconcile.NewTable[store.Key, string](r, nil),
		watches:    reconcile.NewTable[*openWatch, struct{}](r, nil),
	}
	s.byIdentity = reconcile.NewStoredIndex(s.exports, func(_ store.Key, export *apis.APIExport) []string {
		if export.Status.IdentityHash == "" {
			return nil
		}
		return []string{export.Status.IdentityHash}
	})
	s.consumers = reconcile.NewStoredIndex(s.bindings, func(_ store.Key, binding *apis.APIBinding) []offer {
		if taken, ok := takenBy(binding); ok {
			return []offer{taken}
		}
		return nil
	})
	s.addRetention()
	reconcile.Register(r, reconcile.Controller[*openWatch]{Name: "providers' watches", Run: s.checkWatch, Everywhere: true}, s.watches)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "export identity", Run: s.provideIdentity}, s.exports)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "export", Run: s.reconcileExport}, s.exports)
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "export's endpoint slice", Run: s.provideSlice}, s.exports)
	reconcile.Manage(s.slices, reconcile.Manager[*apisv1alpha1.APIExportEndpointSlice]{Name: "endpoint slice", Reconcile: s.reconcileSlice})
	workspaceOf := func(key store.Key) (store.Key, bool) { return store.Key{Workspace: key.Workspace}, true }
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "bindings", Run: s.reconcileBindings}, reconcile.MapKeys(s.bindings, workspaceOf))
	deleted := s.bindings.Where(func(b *apis.APIBinding) bool { return b.DeletionTimestamp != nil })
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "binding deletion", Run: s.finalizeBinding}, deleted)
	r.Store().AddViews(s.bindings.Resource(), s.windowsOf)
	return s
}

// locate returns the ID of the workspace that a reference in a workspace names, or "" if there is none.
func (s *Sharing) locate(pass *reconcile.Pass, from string, reference apis.ExportReference) string {
	if reference.Path == "" {
		return from
	}
	id, _ := s.directory.Resolve(pass, reference.Path)
	return id
}

// problem is why a condition is false. The zero value is none.
type problem struct{ reason, message string }

func setCondition(conditions *[]metav1.Condition, generation int64, kind string, p problem) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: p.reason, Message: p.message, ObservedGeneration: generation}
	if p == (problem{}) {
		condition.Status, condition.Reason = metav1.ConditionTrue, "AsExpected"
	}
	meta.SetStatusCondition(conditions, condition)
}

// maxMessage keeps a condition well within the API's limit.
const maxMessage = 2048

// and adds a message to a problem, which keeps its first reason.
func (p problem) and(reason, message string) problem {
	switch {
	case p == problem{}:
		return problem{reason, message}
	case len(p.message) < maxMessage:
		p.message += "; " + message
	}
	return p
}
