package tenancy

import (
	"encoding/json"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	tenancyv1alpha1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// begin makes a workspace in one revision, with its phase and its administrators, unless it exists. That goes
// straight to the store: both objects are the hub's own, and the workspace has no webhook or policy yet to ask.
func (t *Tenancy) begin(pass *reconcile.Pass, id string, cluster *corev1alpha1.LogicalCluster, admins []tenancyv1alpha1.WorkspaceAdmin) error {
	if err := pass.Doubt(); err != nil {
		return err
	}
	cluster.SetGroupVersionKind(corev1alpha1.GroupVersion.WithKind("LogicalCluster"))
	cluster.UID, cluster.CreationTimestamp, cluster.Generation = uuid.NewUUID(), metav1.Now(), 1
	t.setStatus(id, cluster)
	anchor, anchorErr := json.Marshal(cluster)

	binding := adminsBinding(*cluster.Spec.CreatedBy, admins)
	binding.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"))
	binding.UID, binding.CreationTimestamp = uuid.NewUUID(), cluster.CreationTimestamp
	bound, bindingErr := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), binding)
	if err := errors.Join(anchorErr, bindingErr); err != nil {
		return err
	}
	err := t.runtime.Store().Begin(pass, id, anchor, store.Seed{Resource: t.bindings.Resource(), Name: binding.Name, Value: bound})
	if errors.Is(err, store.ErrChanged) {
		return nil
	}
	return err
}
