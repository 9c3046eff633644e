package dns

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// output is one DNSEndpoint, and the object that it is made for.
type output struct {
	table *reconcile.Stored[*kinds.DNSEndpoint]
	key   store.Key
	owner metav1.OwnerReference
}

// outputOf returns the DNSEndpoint of a kind and a name beside an owner. A workspace may have bound that kind.
func (c *controller) outputOf(pass *reconcile.Pass, kind kinds.Resource, key store.Key, owner metav1.Object, ownerKind schema.GroupVersionKind) output {
	served, _ := c.Catalog.KindServedAs(pass, key.Workspace, kind.GroupResource())
	reference := metav1.NewControllerRef(owner, ownerKind)
	reference.BlockOwnerDeletion = nil
	return output{reconcile.NewStoredAt[*kinds.DNSEndpoint](c.Runtime, served.Resource, kind.GroupVersionKind), key, *reference}
}

// own returns the DNSEndpoint, or nil if there is none. It fails if that is another's.
func (o output) own(pass *reconcile.Pass) (*kinds.DNSEndpoint, error) {
	endpoint, exists := o.table.Get(pass, o.key)
	if !exists {
		return nil, nil
	}
	if controller := metav1.GetControllerOfNoCopy(endpoint); controller == nil || controller.UID != o.owner.UID {
		return nil, fmt.Errorf("%s %s exists and was not made for it, so it is left alone", o.table.Resource().GroupResource(), o.key.Local())
	}
	return endpoint, nil
}

// publish stores answers, with some annotations beside those that a user has added.
func (o output) publish(pass *reconcile.Pass, endpoints []kinds.Endpoint, annotations map[string]string) error {
	existing, err := o.own(pass)
	if err != nil {
		return err
	}
	wanted, write := &kinds.DNSEndpoint{ObjectMeta: metav1.ObjectMeta{Namespace: o.key.Namespace, Name: o.key.Name, OwnerReferences: []metav1.OwnerReference{o.owner}}}, o.table.Create
	if existing != nil {
		wanted, write = existing.DeepCopy(), o.table.Update
	}
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, catalog.ResidentAnnotation, "true")
	for key, value := range annotations {
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, key, value)
	}
	wanted.Spec.Endpoints = endpoints
	if _, err = write(pass, o.key.Workspace, wanted); apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}
