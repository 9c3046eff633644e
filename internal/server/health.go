package server

import (
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
)

const (
	etcdCheckTimeout = 2 * time.Second
	readyInterval    = 2 * time.Millisecond
)

func (s *Server) checkEtcd(r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), etcdCheckTimeout)
	defer cancel()
	return s.options.Runtime.Store().Sync(ctx)
}

func (s *Server) awaitReady(ctx context.Context) error {
	client, err := discovery.NewDiscoveryClientForConfig(s.options.Runtime.Config(corev1alpha1.Root))
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, readyInterval, false, func(ctx context.Context) (bool, error) {
		return client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil, nil
	})
}
