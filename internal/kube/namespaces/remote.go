package namespaces

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// remoteInterval is how often other servers are asked again while they have objects in a deleted namespace.
	remoteInterval = 2 * time.Second
	remoteTimeout  = 10 * time.Second
	remotePage     = 500
)

// emptyRemotes deletes what other servers keep in a namespace. One that cannot be asked may have anything there.
func (n *Namespaces) emptyRemotes(pass *reconcile.Pass, namespace store.Key, left *remains) {
	for _, remote := range n.catalog.Remotes(pass, namespace.Workspace) {
		if remote.Problem != "" {
			left.undiscovered = append(left.undiscovered, fmt.Sprintf("%s: %s", remote.GroupVersion, remote.Problem))
			continue
		}
		for _, resource := range remote.Resources {
			if !resource.Namespaced || strings.Contains(resource.Name, "/") || !slices.Contains(resource.Verbs, "delete") || !slices.Contains(resource.Verbs, "list") {
				continue
			}
			if err := n.emptyRemote(pass, remote.WithResource(resource.Name), namespace, left); err != nil {
				left.failure = errors.Join(left.failure, fmt.Errorf("deleting %s of %s: %w", resource.Name, remote.GroupVersion, err))
				break
			}
		}
	}
}

func (n *Namespaces) emptyRemote(pass *reconcile.Pass, resource schema.GroupVersionResource, namespace store.Key, left *remains) error {
	ctx, cancel := context.WithTimeout(pass, remoteTimeout)
	defer cancel()
	client, err := metadata.NewForConfig(n.runtime.Config(namespace.Workspace))
	if err != nil {
		return err
	}
	objects := client.Resource(resource).Namespace(namespace.Name)
	list, err := objects.List(ctx, metav1.ListOptions{Limit: remotePage})
	if err != nil {
		return err
	}
	for _, object := range list.Items {
		pass.RunAgainAfter(remoteInterval)
		left.add(store.ResourceOf(resource.GroupResource()), &object)
		if object.DeletionTimestamp != nil {
			continue
		}
		if err := objects.Delete(ctx, object.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
