package tenancy

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/client-go/kubernetes/scheme"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/server/authz"
	"github.com/atoll-dev/atoll/internal/server/directory"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// homeName is the Workspace in the root whose reading gives a user their home, as "kubectl ws" expects.
	homeName = "~"
	// hashedPrefix starts the name of a home whose user's own name cannot stand in a path.
	hashedPrefix = "home"
	homePoll     = 10 * time.Millisecond
	homeWait     = 2 * time.Second
)

// serveHome answers with a Workspace that stands for the user's home, which it makes on first use.
func (t *Tenancy) serveHome(w http.ResponseWriter, r *http.Request) {
	workspace, err := t.home(r.Context())
	if err != nil {
		fail(w, r, err)
		return
	}
	responsewriters.WriteRawJSON(http.StatusOK, workspace, w)
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	responsewriters.ErrorNegotiated(err, scheme.Codecs, schema.GroupVersion{Version: "v1"}, w, r)
}

func (t *Tenancy) home(ctx context.Context) (*tenancyv1alpha1.Workspace, error) {
	if store.WorkspaceFrom(ctx) != corev1alpha1.Root {
		return nil, apierrors.NewNotFound(tenancyv1alpha1.Workspaces.GroupResource(), homeName)
	}
	if authz.IsLocal(ctx) {
		return nil, apierrors.NewForbidden(tenancyv1alpha1.Workspaces.GroupResource(), homeName, errors.New("only the hub's own users have a home"))
	}
	creator := creatorOf(ctx)
	name := creator.Username
	if len(validation.IsDNS1123Label(name)) > 0 || strings.HasPrefix(name, hashedPrefix) {
		name = t.directory.HomeID(name)
	}
	id, path := t.directory.HomeID(name), directory.HomePrefix+directory.Separator+name
	cluster, err := t.ensureHome(ctx, id, path, creator)
	if err != nil {
		return nil, err
	}
	return &tenancyv1alpha1.Workspace{
		TypeMeta:   metav1.TypeMeta{APIVersion: tenancyv1alpha1.GroupVersion.String(), Kind: "Workspace"},
		ObjectMeta: metav1.ObjectMeta{Name: id, CreationTimestamp: cluster.CreationTimestamp},
		Spec:       tenancyv1alpha1.WorkspaceSpec{Type: new(inRoot(homeType)), Cluster: id, URL: t.url(path)},
		Status:     tenancyv1alpha1.WorkspaceStatus{Phase: cluster.Status.Phase},
	}, nil
}

func (t *Tenancy) ensureHome(ctx context.Context, id, path string, creator corev1alpha1.Creator) (*corev1alpha1.LogicalCluster, error) {
	view := t.runtime.View(ctx)
	cluster, exists := t.directory.Describe(view, id)
	if !exists {
		cluster = newLogicalCluster(id, path, inRoot(homeType))
		cluster.Spec.CreatedBy = &creator
		if err := t.addControllers(view, cluster, inRoot(homeType)); err != nil {
			return nil, apierrors.NewForbidden(tenancyv1alpha1.Workspaces.GroupResource(), homeName, err)
		}
		if err := t.begin(view, id, cluster, nil); err != nil {
			return nil, err
		}
	}
	err := wait.PollUntilContextTimeout(ctx, homePoll, homeWait, true, func(context.Context) (bool, error) {
		cluster, exists = t.directory.Describe(view, id)
		return exists && cluster.Status.Phase == corev1alpha1.PhaseReady, nil
	})
	if err != nil {
		return nil, apierrors.NewTooManyRequests("your home workspace is not ready yet", 1)
	}
	return cluster, nil
}
