package join

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// madeByJoinLabel marks a namespace for tokens that goes again with the last of them.
const madeByJoinLabel = "fleet.atoll.dev/made-by-join"

// ensureSystemNamespace makes the workspace's namespace for tokens, which all of its Clusters share.
func ensureSystemNamespace(ctx context.Context, j *journal, workspace *client.Workspace) error {
	if exists, err := awaitSystemNamespace(ctx, workspace); exists || err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fleetv1.SystemNamespace, Labels: map[string]string{madeByJoinLabel: "true"}}}
	return j.do(ctx, describe("namespace", namespace), func(ctx context.Context) error {
		_, err := workspace.Kube.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil // Another join was quicker.
		}
		return err
	}, func(ctx context.Context) error {
		return releaseSystemNamespace(ctx, workspace)
	})
}

// awaitSystemNamespace waits out a deletion of the namespace, and reports whether it exists then.
func awaitSystemNamespace(ctx context.Context, workspace *client.Workspace) (exists bool, err error) {
	err = wait.PollUntilContextTimeout(ctx, pollInterval, requestTimeout, true, func(ctx context.Context) (bool, error) {
		namespace, err := workspace.Kube.CoreV1().Namespaces().Get(ctx, fleetv1.SystemNamespace, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		exists = err == nil && namespace.DeletionTimestamp == nil
		return exists, err
	})
	if wait.Interrupted(err) {
		return false, fmt.Errorf("namespace %s is still being deleted", fleetv1.SystemNamespace)
	}
	return exists, err
}

// releaseSystemNamespace deletes the namespace if joining made it and nobody has anything in it.
// A user who may not look at all of it, or delete it, leaves it.
func releaseSystemNamespace(ctx context.Context, workspace *client.Workspace) error {
	namespaces := workspace.Kube.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, fleetv1.SystemNamespace, metav1.GetOptions{})
	unused := false
	if err == nil && namespace.Labels[madeByJoinLabel] == "true" {
		unused, err = systemNamespaceUnused(ctx, workspace)
	}
	if unused {
		if err = remove(ctx, namespaces, namespace.Name); err == nil {
			_, err = awaitSystemNamespace(ctx, workspace)
		}
	}
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func systemNamespaceUnused(ctx context.Context, workspace *client.Workspace) (bool, error) {
	served, err := discovery.ServerPreferredNamespacedResources(workspace.Kube.Discovery())
	if err != nil {
		return false, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, served))
	if err != nil {
		return false, err
	}
	// The user did not ask for these kinds, and need not hear that one is deprecated.
	config := rest.CopyConfig(workspace.Config)
	config.WarningHandler = rest.NoWarnings{}
	lister, err := dynamic.NewForConfig(config)
	if err != nil {
		return false, err
	}
	// Secrets are looked at first, since they usually decide, and again last, for a join that is under way.
	secrets := corev1.SchemeGroupVersion.WithResource("secrets")
	order := slices.AppendSeq([]schema.GroupVersionResource{secrets}, maps.Keys(resources))
	for _, resource := range append(order, secrets) {
		list, err := lister.Resource(resource).Namespace(fleetv1.SystemNamespace).List(ctx, metav1.ListOptions{})
		if err != nil || slices.ContainsFunc(list.Items, isContent) {
			return false, err
		}
	}
	return true, nil
}

// isContent reports whether an object is more than what every namespace has.
func isContent(obj unstructured.Unstructured) bool {
	kind, name := obj.GetKind(), obj.GetName()
	builtIn := kind == "Event" || kind == "ServiceAccount" && name == "default" || kind == "ConfigMap" && name == "kube-root-ca.crt"
	return !builtIn
}
