// Package members keeps KubeFed's clusters and the workspace's Clusters in step.
//
// A KubeFedCluster or a FederatedCluster that a user wrote is a registration, and gets a Cluster of its name. Any
// other Cluster gets a KubeFedCluster that shows it. What the hub made has an annotation that names its source, follows
// that, and goes with it. The hub writes no other's spec.
package members

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/kubefed/topology"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// The annotations of what the hub makes.
const (
	sourceAnnotation = "kubefed.atoll.dev/source"
	// labelsAnnotation lists the labels that came from the source, to tell them from those that a user has added.
	labelsAnnotation = "kubefed.atoll.dev/labels"
)

type controller struct {
	runtime    *reconcile.Runtime
	workspaces stored.Workspaces
	places     *topology.Places
	clusters   *reconcile.Stored[*fleetv1.Cluster]
	secrets    *reconcile.Stored[*corev1.Secret]
	current    *reconcile.Stored[*kinds.KubeFedCluster]
	legacy     *reconcile.Stored[*kinds.FederatedCluster]
	registry   *reconcile.Stored[*kinds.RegistryCluster]
}

// Register adds the controller, whose keys are those of Clusters.
func Register(r *reconcile.Runtime, workspaces stored.Workspaces, places *topology.Places) {
	c := &controller{
		runtime: r, workspaces: workspaces, places: places,
		clusters: reconcile.NewStored[*fleetv1.Cluster](r, fleetv1.ClusterResource),
		secrets:  reconcile.NewStored[*corev1.Secret](r, corev1.SchemeGroupVersion.WithResource("secrets")),
		current:  stored.Table[*kinds.KubeFedCluster](r, kinds.KubeFedClusters),
		legacy:   stored.Table[*kinds.FederatedCluster](r, kinds.FederatedClusters),
		registry: stored.Table[*kinds.RegistryCluster](r, kinds.RegistryClusters),
	}
	byName := func(key store.Key) (store.Key, bool) {
		return store.Key{Workspace: key.Workspace, Name: key.Name}, true
	}
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "kubefed clusters", Run: c.run},
		c.clusters, reconcile.MapKeys(c.current, byName), reconcile.MapKeys(c.legacy, byName))
}

func (c *controller) run(pass *reconcile.Pass, key store.Key) error {
	if !c.workspaces.Has(pass, key.Workspace) {
		return nil
	}
	current, legacy := named(pass, c.current, key), named(pass, c.legacy, key)
	registered, err := c.registration(pass, key.Workspace, current, legacy)
	if err != nil {
		return err
	}
	cluster, problem, err := c.keepCluster(pass, key, registered)
	if err != nil {
		return err
	}
	current = slices.DeleteFunc(current, func(k *kinds.KubeFedCluster) bool { return !isWritten(k) })
	toShow := cluster
	if len(current) > 0 {
		toShow = nil
	}
	shown, err := c.keepShown(pass, key, toShow)
	if err != nil {
		return err
	}
	if shown != nil {
		current = append(current, shown)
	}
	return c.keepStatus(pass, key, cluster, problem, current, legacy)
}

// named returns the objects of a Cluster's name in any namespace, oldest first.
func named[T store.Typed](pass *reconcile.Pass, table *reconcile.Stored[T], cluster store.Key) []T {
	var found []T
	for _, key := range pass.Keys(table.Resource(), cluster.Workspace, "") {
		if key.Name != cluster.Name {
			continue
		}
		if object, exists := table.Get(pass, key); exists {
			found = append(found, object)
		}
	}
	slices.SortStableFunc(found, func(a, b T) int { return cmp.Compare(a.GetCreationTimestamp().Unix(), b.GetCreationTimestamp().Unix()) })
	return found
}

// isWritten reports whether an object is a user's, and not the hub's.
func isWritten[T metav1.Object](object T) bool {
	return object.GetAnnotations()[sourceAnnotation] == ""
}

// keepCluster makes, updates or deletes the Cluster of a registration, which may be nil. It returns the Cluster of
// that name, if there is one, and what keeps the registration from being followed.
func (c *controller) keepCluster(pass *reconcile.Pass, key store.Key, r *registration) (*fleetv1.Cluster, string, error) {
	cluster, exists := c.clusters.Get(pass, key)
	switch {
	case exists && isWritten(cluster), !exists && r == nil:
		return cluster, "", nil
	case r == nil:
		return nil, "", c.clusters.Delete(pass, key.Workspace, cluster)
	case r.problem != "":
		return cluster, r.problem, nil
	}
	wanted, write := &fleetv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}, c.clusters.Create
	if exists {
		wanted, write = cluster.DeepCopy(), c.clusters.Update
	}
	follow(&wanted.ObjectMeta, r.source, r.labels)
	wanted.Spec.Connection = r.connection
	written, err := write(pass, key.Workspace, wanted)
	if isRefusal(err) {
		return cluster, err.Error(), nil
	}
	return written, "", err
}

// keepShown makes, updates or deletes the KubeFedCluster that shows a Cluster, and returns it if there is one.
func (c *controller) keepShown(pass *reconcile.Pass, key store.Key, cluster *fleetv1.Cluster) (*kinds.KubeFedCluster, error) {
	key.Namespace = kinds.SystemNamespace
	shown, exists := c.current.Get(pass, key)
	namespace := pass.Object(store.Resource{Name: "namespaces"}, store.Key{Workspace: key.Workspace, Name: key.Namespace})
	switch {
	case cluster == nil && exists && !isWritten(shown):
		return nil, c.current.Delete(pass, key.Workspace, shown)
	case cluster == nil || namespace == nil:
		return nil, nil
	}
	wanted, write := &kinds.KubeFedCluster{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, c.current.Create
	if exists {
		wanted, write = shown.DeepCopy(), c.current.Update
	}
	follow(&wanted.ObjectMeta, "cluster "+cluster.Name, cluster.Labels)
	connection := cluster.Spec.Connection
	// One that is granted, or has an agent, has no endpoint, which KubeFed's kind requires.
	wanted.Spec = kinds.KubeFedClusterSpec{APIEndpoint: cmp.Or(connection.Endpoint, "none"), CABundle: connection.CABundle, SecretRef: kinds.Reference{Name: connection.SecretRef.Name}}
	written, err := write(pass, key.Workspace, wanted)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil, nil
	}
	return written, err
}

// follow gives an object the mark and the labels of its source.
func follow(object *metav1.ObjectMeta, source string, labels map[string]string) {
	for key := range strings.SplitSeq(object.Annotations[labelsAnnotation], ",") {
		delete(object.Labels, key)
	}
	for key, value := range labels {
		metav1.SetMetaDataLabel(object, key, value)
	}
	metav1.SetMetaDataAnnotation(object, sourceAnnotation, source)
	metav1.SetMetaDataAnnotation(object, labelsAnnotation, strings.Join(slices.Sorted(maps.Keys(labels)), ","))
}
