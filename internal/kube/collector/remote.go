package collector

import (
	"context"
	"errors"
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
)

const (
	// remoteInterval is how often an owner that another server keeps is looked for.
	remoteInterval = 30 * time.Second
	remoteTimeout  = 5 * time.Second
)

// remoteOwner is an owner that another server keeps.
type remoteOwner struct {
	workspace, namespace, name string
	resource                   schema.GroupVersionResource
	uid                        types.UID
}

// locateRemote returns where another server would keep an owner, if one that can be reached serves its kind.
func (c *collector) locateRemote(pass *reconcile.Pass, dependent *item, owner metav1.OwnerReference) (remoteOwner, bool) {
	if len(rest.IsValidPathSegmentName(owner.Name)) > 0 {
		return remoteOwner{}, false
	}
	for _, remote := range c.catalog.Remotes(pass, dependent.address.Workspace) {
		i := slices.IndexFunc(remote.Resources, func(r metav1.APIResource) bool { return r.Kind == owner.Kind && !strings.Contains(r.Name, "/") })
		if remote.String() != owner.APIVersion || i < 0 {
			continue
		}
		found := remoteOwner{workspace: dependent.address.Workspace, name: owner.Name, resource: remote.WithResource(remote.Resources[i].Name), uid: owner.UID}
		if remote.Resources[i].Namespaced {
			found.namespace = dependent.GetNamespace()
		}
		return found, !remote.Resources[i].Namespaced || found.namespace != ""
	}
	return remoteOwner{}, false
}

// stateOfRemote has an owner looked for, apart from the collector, which a slow server must not hold up.
func (c *collector) stateOfRemote(pass *reconcile.Pass, dependent *item, reference metav1.OwnerReference) ownerState {
	owner, located := c.locateRemote(pass, dependent, reference)
	if !located {
		return holding
	}
	c.sought.Put(pass, edge{dependent.address, owner.uid}, owner)
	if _, isGone := c.lost.Get(pass, owner); isGone {
		return gone
	}
	return holding
}

// seek asks for an owner. Only its server's word that it has no such object, or another by that name, proves it gone.
func (c *collector) seek(pass *reconcile.Pass, owner remoteOwner) error {
	client, err := metadata.NewForConfig(c.runtime.Config(owner.workspace))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(pass, remoteTimeout)
	defer cancel()
	object, err := client.Resource(owner.resource).Namespace(owner.namespace).Get(ctx, owner.name, metav1.GetOptions{})
	if err == nil && object.UID != "" && object.UID != owner.uid || isObjectNotFound(err, owner.name) {
		c.lost.Put(pass, owner, struct{}{})
	} else {
		pass.RunAgainAfter(remoteInterval)
	}
	return nil
}

// isObjectNotFound tells the 404 of an object from that of a path which nothing serves.
func isObjectNotFound(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}
