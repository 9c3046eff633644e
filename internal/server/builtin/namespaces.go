package builtin

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// namespaceReader reads the namespaces of the request's workspace. The storage of ResourceClaims asks
// for a whole client, and calls only Get.
type namespaceReader struct {
	coreclient.NamespaceInterface

	runtime *reconcile.Runtime
}

func (n namespaceReader) Get(ctx context.Context, name string, options metav1.GetOptions) (*corev1.Namespace, error) {
	client, err := coreclient.NewForConfig(n.runtime.Config(store.WorkspaceFrom(ctx)))
	if err != nil {
		return nil, err
	}
	return client.Namespaces().Get(ctx, name, options)
}
