package namespaces

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// remoteInterval is how often other servers are asked again while they have objects in a deleted namespace.
	remoteInterval = 2 * time.Second
	remoteTimeout  = 10 * time.Second
	remotePage     = 500
)

// remoteRemains is what some other servers were last seen to keep in one namespace.
type remoteRemains struct {
	remains
	namespace types.UID
	asked     []catalog.Remote
}

// addRemote counts what other servers keep in a namespace, and reports whether that is known.
func (n *Namespaces) addRemote(pass *reconcile.Pass, key store.Key, uid types.UID, left *remains) bool {
	remotes := n.catalog.Remotes(pass, key.Workspace)
	if len(remotes) == 0 {
		return true
	}
	seen, _ := n.remote.Get(pass, key)
	if seen.namespace != uid || !reflect.DeepEqual(seen.asked, remotes) {
		return false
	}
	maps.Copy(left.objects, seen.objects)
	for finalizer, count := range seen.finalizers {
		left.finalizers[finalizer] += count
	}
	left.undiscovered, left.failure = seen.undiscovered, errors.Join(left.failure, seen.failure)
	return true
}

// emptyRemotes deletes what other servers keep in a namespace. One that cannot be asked may have anything there.
// It is a controller of its own, so that one which hangs does not hold up the hub's kinds.
func (n *Namespaces) emptyRemotes(pass *reconcile.Pass, namespace store.Key) error {
	object, exists := n.table.Get(pass, namespace)
	if !exists || !isTerminating(object) {
		return nil
	}
	left, remotes := newRemains(), n.catalog.Remotes(pass, namespace.Workspace)
	for _, remote := range remotes {
		if remote.Problem != "" {
			left.undiscovered = append(left.undiscovered, fmt.Sprintf("%s: %s", remote.GroupVersion, remote.Problem))
			continue
		}
		for _, resource := range remote.Resources {
			if !resource.Namespaced || strings.Contains(resource.Name, "/") || !slices.Contains(resource.Verbs, "delete") || !slices.Contains(resource.Verbs, "list") {
				continue
			}
			if err := n.emptyRemote(pass, remote.WithResource(resource.Name), namespace, &left); err != nil {
				left.failure = errors.Join(left.failure, fmt.Errorf("deleting %s of %s: %w", resource.Name, remote.GroupVersion, err))
				break
			}
		}
	}
	n.remote.Put(pass, namespace, remoteRemains{left, object.UID, remotes})
	return reconcile.Quiet(left.failure)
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
		if object.Name == "" || len(rest.IsValidPathSegmentName(object.Name)) > 0 {
			return fmt.Errorf("the server lists an object named %.100q, which no object can be", object.Name)
		}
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
