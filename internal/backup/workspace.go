package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/store"
)

var (
	anchors    = store.ResourceOf(corev1alpha1.LogicalClusters.GroupResource())
	namespaces = store.Resource{Name: "namespaces"}
	// staying are the resources that belong to a workspace's ID or to its place in the tree, and Events.
	staying = []store.Resource{
		anchors, store.ResourceOf(tenancyv1alpha1.Workspaces.GroupResource()), store.Events,
		{Group: "internal.atoll.dev", Name: "signingkeys"}, {Group: "credentials.atoll.dev", Name: "identities"},
	}
)

// export answers with a workspace's objects, decrypted. Their keys start with the group.
func (b Backups) export(w http.ResponseWriter, r *http.Request) error {
	user, _ := request.UserFrom(r.Context())
	everything := authorizer.AttributesRecord{User: user, ResourceRequest: true, Verb: rbacv1.VerbAll, APIGroup: rbacv1.APIGroupAll, Resource: rbacv1.ResourceAll}
	if decision, _, _ := b.Authorizer.Authorize(r.Context(), everything); decision != authorizer.DecisionAllow {
		return forbidden("only a workspace's administrators may export it")
	}
	s, workspace := b.Runtime.Store(), store.WorkspaceFrom(r.Context())
	objects, _ := s.All(workspace)
	header := archive.Header{Kind: archive.Export, Format: store.Format, Taken: time.Now().UTC().Truncate(time.Second)}
	going := map[string]bool{}
	for _, object := range objects {
		if object.Resource != anchors && object.Resource != namespaces {
			continue
		}
		meta, err := object.Meta()
		if err != nil {
			return err
		}
		if object.Resource == anchors {
			header.Type = meta.GetAnnotations()[tenancyv1alpha1.TypeAnnotation]
		} else if meta.GetDeletionTimestamp() != nil {
			going[object.Key.Name] = true
		}
	}
	objects = slices.DeleteFunc(objects, func(o *store.Object) bool { return slices.Contains(staying, o.Resource) || going[o.Key.Namespace] })
	header.Entries = len(objects)
	pause := map[string]string{
		fleetv1.PausedAnnotation:      "the workspace was imported from an export of " + header.Taken.Format(time.RFC3339),
		fleetv1.PredecessorAnnotation: s.ID() + "/" + workspace,
	}
	send(w, header, func(i int) (archive.Entry, error) {
		value, err := exported(objects[i], pause)
		return archive.Entry{Key: strings.TrimPrefix(objects[i].Path(), store.KeyPrefix+workspace+"/"), Value: value}, err
	})
	return nil
}

// exported is valueOf without service accounts' tokens, which only the old workspace accepts. The new one issues its own.
func exported(object *store.Object, annotations map[string]string) ([]byte, error) {
	if object.Resource == (store.Resource{Name: "secrets"}) {
		if stored, err := store.Glance[*corev1.Secret](object); err == nil && stored.Type == corev1.SecretTypeServiceAccountToken {
			secret := stored.DeepCopy()
			secret.ResourceVersion = ""
			delete(secret.Data, corev1.ServiceAccountTokenKey)
			return json.Marshal(secret)
		}
	}
	return valueOf(object, annotations)
}

// importInto writes an exported workspace's objects into the request's. They are not admitted again, which is why
// this is for the hub's administrators. After a failure, the caller deletes the workspace.
func (b Backups) importInto(w http.ResponseWriter, r *http.Request) error {
	if !isHubAdmin(r) {
		return forbidden("only the hub's administrators may import a workspace")
	}
	header, entries, err := archive.Read(r.Body, archive.Export)
	if err == nil && header.Format > store.Format {
		err = fmt.Errorf("it has format %d, and this hub reads formats up to %d", header.Format, store.Format)
	}
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	workspace := store.WorkspaceFrom(r.Context())
	release := b.Runtime.Hold(workspace)
	if release == nil {
		return apierrors.NewBadRequest("another import into this workspace is under way")
	}
	defer release()
	if err := b.write(r.Context(), workspace, entries); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte(strconv.Itoa(header.Entries)))
	return nil
}

func (b Backups) write(ctx context.Context, workspace string, entries iter.Seq2[archive.Entry, error]) error {
	s := b.Runtime.Store()
	for entry, err := range entries {
		if err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		resource, key, ok := store.ParsePath(store.KeyPrefix + workspace + "/" + entry.Key)
		if !ok || key.Name == "" || slices.Contains(staying, resource) {
			return apierrors.NewBadRequest(fmt.Sprintf("%q is not the key of an exported object", entry.Key))
		}
		// What a new workspace has of its own gives way.
		for err = store.ErrChanged; errors.Is(err, store.ErrChanged); {
			var present int64
			if object := s.Get(resource, key); object != nil {
				present = object.Revision
			}
			_, err = s.Put(ctx, resource, key, entry.Value, present)
		}
		if err != nil {
			return err
		}
	}
	return s.CatchUp(ctx)
}
