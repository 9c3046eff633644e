package backup

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/store"
)

var (
	anchors    = store.ResourceOf(corev1alpha1.LogicalClusters.GroupResource())
	ledgers    = store.ResourceOf(fleetv1.LedgerResource.GroupResource())
	namespaces = store.Resource{Name: "namespaces"}
	secrets    = store.Resource{Name: "secrets"}
	// staying are the resources that belong to a workspace's ID or to its place in the tree, and Events.
	staying = []store.Resource{
		anchors, store.ResourceOf(tenancyv1alpha1.Workspaces.GroupResource()), store.Events,
		{Group: "internal.atoll.dev", Name: "signingkeys"}, {Group: "credentials.atoll.dev", Name: "identities"},
	}
)

// export answers with a workspace's objects, decrypted. Their keys start with the group.
func (b *Backups) export(w http.ResponseWriter, r *http.Request) error {
	if !b.may(r.Context(), rbacv1.VerbAll, schema.GroupResource{Group: rbacv1.APIGroupAll, Resource: rbacv1.ResourceAll}) {
		return forbidden("only a workspace's administrators may export it")
	}
	s, workspace := b.runtime.Store(), store.WorkspaceFrom(r.Context())
	if _, busy := b.exporting.LoadOrStore(workspace, nil); busy {
		return apierrors.NewTooManyRequests("another export of this workspace is under way", 1)
	}
	defer b.exporting.Delete(workspace)
	objects, err := b.moving(workspace)
	if err == nil {
		err = b.checkBound(r.Context(), objects)
	}
	if err != nil {
		return err
	}
	header := archive.Header{Kind: archive.Export, Format: store.Format, Taken: time.Now().UTC().Truncate(time.Second), Entries: len(objects)}
	if anchor, exists := b.anchors.Get(b.runtime.View(r.Context()), anchorOf(workspace)); exists {
		header.Type = anchor.Annotations[tenancyv1alpha1.TypeAnnotation]
	}
	pause := func(cluster *fleetv1.Cluster) {
		cluster.PauseForReview("the workspace was imported from an export of " + header.Taken.Format(time.RFC3339))
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, fleetv1.PredecessorAnnotation, s.ID()+"/"+workspace)
	}
	send(w, header, func(i int) (archive.Entry, error) {
		value, err := exported(objects[i], pause)
		return archive.Entry{Key: strings.TrimPrefix(objects[i].Path(), store.KeyPrefix+workspace+"/"), Value: value}, err
	})
	return nil
}

func (b *Backups) may(ctx context.Context, verb string, resource schema.GroupResource) bool {
	user, _ := request.UserFrom(ctx)
	decision, _, _ := b.authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: user, ResourceRequest: true, Verb: verb, APIGroup: resource.Group, Resource: resource.Resource,
	})
	return decision == authorizer.DecisionAllow
}

// checkBound refuses objects that their provider's policy keeps even from the workspace's administrators.
func (b *Backups) checkBound(ctx context.Context, objects []*store.Object) error {
	checked := map[store.Resource]bool{}
	for _, object := range objects {
		if resource := object.Resource; resource.Identity != "" && !checked[resource] {
			if checked[resource] = true; !b.may(ctx, "list", resource.GroupResource()) {
				return forbidden(fmt.Sprintf("the workspace holds %s, which you may not list; a hub administrator can export it", resource.GroupResource()))
			}
		}
	}
	return nil
}

// moving returns the objects that go with a workspace, oldest first, and then the defaults that own any of them,
// which would otherwise get other UIDs.
func (b *Backups) moving(workspace string) ([]*store.Object, error) {
	all, _ := b.runtime.Store().All(workspace)
	var objects []*store.Object
	going, owners := map[string]bool{}, map[string]*store.Object{}
	for _, object := range all {
		if slices.Contains(staying, object.Resource) {
			continue
		}
		metadata, err := object.Meta()
		if err != nil {
			return nil, err
		}
		if object.Resource == namespaces && metadata.GetDeletionTimestamp() != nil {
			going[object.Key.Name] = true
		}
		// Minted credentials belong to the old workspace's identities.
		if going[object.Key.Namespace] || object.Resource == secrets && metadata.GetAnnotations()[credentialsv1.IdentityAnnotation] != "" {
			continue
		}
		objects = append(objects, object)
		for _, reference := range metadata.GetOwnerReferences() {
			if owner := b.ownerNamed(reference, object.Key); owner != nil && owner.Computed() {
				owners[owner.Path()] = owner
			}
		}
	}
	return slices.AppendSeq(objects, maps.Values(owners)), nil
}

// ownerNamed returns the built-in object that a dependent's reference names, or nil.
func (b *Backups) ownerNamed(reference metav1.OwnerReference, dependent store.Key) *store.Object {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	for _, namespace := range []string{dependent.Namespace, ""} {
		key := store.Key{Workspace: dependent.Workspace, Namespace: namespace, Name: reference.Name}
		if owner := b.runtime.Store().Get(store.ResourceOf(resource.GroupResource()), key); owner != nil {
			return owner
		}
	}
	return nil
}

// exported is valueOf without what holds only for the old workspace: its loans to the teams below it, and service
// accounts' tokens, which the new one issues anew.
func exported(object *store.Object, pause func(*fleetv1.Cluster)) ([]byte, error) {
	switch object.Resource {
	case ledgers:
		return edited(object, func(ledger *fleetv1.Ledger) { ledger.Spec.Loans = nil })
	case secrets:
		return edited(object, func(secret *corev1.Secret) {
			if secret.Type == corev1.SecretTypeServiceAccountToken {
				delete(secret.Data, corev1.ServiceAccountTokenKey)
				delete(secret.Annotations, corev1.ServiceAccountUIDKey)
			}
		})
	}
	return valueOf(object, pause)
}
