package workloads

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/fleet/workloads/merge"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// afterWrite and afterLook are the least times to the next look at an object, however often members report.
	afterWrite = time.Second
	afterLook  = 100 * time.Millisecond
	// reconnecting is how long a status outlasts a restart of the hub without being seen again.
	reconnecting = 15 * time.Second
)

func (c *controller) run(pass *reconcile.Pass, subject delivery.Subject) error {
	if next, _ := c.notBefore.Peek(subject); time.Now().Before(next) {
		c.notBefore.Put(pass, subject, next)
		pass.RunAgainAt(next)
		return nil
	}
	pause := afterLook
	defer func() { c.notBefore.Put(pass, subject, time.Now().Add(pause)) }()

	kind, object, err := c.read(pass, subject)
	if object == nil || err != nil {
		return err
	}
	// From here on the wants are of this version of the object, or of a later one, which fails the write.
	if err := pass.Confirm(subject.Workspace); err != nil {
		return err
	}
	members, settled := c.membersOf(pass, subject, object)
	written, _ := statusWriters(object)
	if until := c.runtime.Since().Add(reconnecting); written && !settled && time.Now().Before(until) {
		pass.RunAgainAt(until)
		return nil
	}
	in := merge.Input{Object: object, Members: members, Now: time.Now(), ReplicasPath: c.replicasPath(pass, subject.Workspace, kind)}
	status, err := merge.Status(in)
	if err != nil || equality.Semantic.DeepEqual(status, statusOf(object)) || !written && (len(members) == 0 || len(status) == 0) {
		return err
	}
	pause = afterWrite
	if err = c.write(pass, subject, kind, object, status); apierrors.IsInvalid(err) && !merge.Knows(subject.Object.GroupKind) {
		in.Whole = true
		if status, err = merge.Status(in); err == nil {
			err = c.write(pass, subject, kind, object, status)
		}
	}
	return err
}

// read returns an object whose status is the fleet's to write, or nil.
func (c *controller) read(pass *reconcile.Pass, subject delivery.Subject) (catalog.Kind, *unstructured.Unstructured, error) {
	kind, served := c.catalog.KindNamed(pass, subject.Workspace, subject.Object.GroupKind)
	if !served {
		return kind, nil, nil
	}
	runsPods := kind.Group == "apps" || kind.Group == "batch" || kind.GroupKind().String() == "Pod"
	if runsPods && len(pass.Keys(store.Resource{Name: "nodes"}, subject.Workspace, "")) > 0 {
		// The workspace is a cluster itself.
		return kind, nil, nil
	}
	stored := pass.Object(kind.Resource, subject.Key())
	if stored == nil {
		return kind, nil, nil
	}
	object, err := stored.Unstructured()
	if err != nil {
		return kind, nil, err
	}
	object.SetGroupVersionKind(kind.GroupVersionKind)
	_, kept := statusWriters(object)
	serviceType, _, _ := unstructured.NestedString(object.Object, "spec", "type")
	if kept && !merge.Knows(kind.GroupKind()) || kind.GroupKind().String() == "Service" && serviceType != string(corev1.ServiceTypeLoadBalancer) {
		return kind, nil, nil
	}
	return kind, object, nil
}

// replicasPath returns where in its status a custom resource's scale counts replicas, or nil.
func (c *controller) replicasPath(pass *reconcile.Pass, workspace string, kind catalog.Kind) []string {
	if merge.Knows(kind.GroupKind()) {
		return nil
	}
	definition, defined := c.catalog.Definition(pass, workspace, kind.Resource.GroupResource())
	if !defined {
		return nil
	}
	for _, version := range definition.Spec.Versions {
		if version.Name == kind.Version && version.Subresources != nil && version.Subresources.Scale != nil {
			return strings.Split(strings.TrimPrefix(version.Subresources.Scale.StatusReplicasPath, ".status."), ".")
		}
	}
	return nil
}

func statusOf(object *unstructured.Unstructured) map[string]any {
	status, _ := object.Object["status"].(map[string]any)
	return status
}

func (c *controller) write(pass *reconcile.Pass, subject delivery.Subject, kind catalog.Kind, object *unstructured.Unstructured, status map[string]any) error {
	config := c.runtime.Config(subject.Workspace)
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	object = object.DeepCopy()
	object.SetManagedFields(nil)
	if object.Object["status"] = status; status == nil {
		delete(object.Object, "status")
	}
	_, err = client.Resource(kind.GroupVersionResource()).Namespace(object.GetNamespace()).UpdateStatus(pass, object, metav1.UpdateOptions{FieldManager: fieldManager})
	// It has been deleted, or its kind has no status of its own.
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("writing the status of %s: %w", subject.Object, err)
}
