// Package simulator stands in for a scheduler and its kubelets, in any Kubernetes API. It makes Nodes,
// binds pods to them and reports those pods as ready. No container runs, and no pod has an address.
//
// Its Nodes say that they are simulated in their name, labels, role and version, and its pods in their
// node's name, their message and their container IDs. It writes to no pod that is bound elsewhere.
package simulator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const (
	// Label is "true" on every simulated Node.
	Label = "atoll.dev/simulated"
	// FailureMark in an image's name makes its container fail, as in nginx:simulated-failure.
	FailureMark = "simulated-failure"

	retryDelay = 500 * time.Millisecond
)

// Options says what to simulate.
type Options struct {
	// Nodes is how many there are: at least one.
	Nodes int
	// CPU and Memory are what each Node has. They default to 32 and 128Gi.
	CPU, Memory resource.Quantity
	// Ready, if set, is called once the Nodes exist.
	Ready func()
	// Failed, if set, is told of each failure that is about to be retried.
	Failed func(error)
}

type simulator struct {
	Options
	api   kubernetes.Interface
	nodes corelisters.NodeLister
	pods  corelisters.PodLister
	// bound holds the bindings that the pods' lister has yet to show.
	bound map[types.UID]string
}

// Run simulates until the context ends. The Nodes and their pods stay, and a later Run carries on with
// them; Remove deletes them.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if options.Nodes < 1 {
		return fmt.Errorf("cannot simulate %d nodes; ask for at least one", options.Nodes)
	}
	api, err := connect(config)
	if err != nil {
		return err
	}
	s := &simulator{Options: options, api: api, bound: map[types.UID]string{}}
	if err := s.register(ctx); err != nil {
		return err
	}
	if s.Ready != nil {
		s.Ready()
	}

	factory := informers.NewSharedInformerFactory(api, 0)
	nodes, pods := factory.Core().V1().Nodes(), factory.Core().V1().Pods()
	s.nodes, s.pods = nodes.Lister(), pods.Lister()
	changed := make(chan struct{}, 1)
	if err := errors.Join(signal(nodes.Informer(), changed), signal(pods.Informer(), changed)); err != nil {
		return err
	}
	factory.Start(ctx.Done())
	defer factory.Shutdown()
	factory.WaitForCacheSync(ctx.Done())
	s.serve(ctx, changed)
	return nil
}

func connect(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent = -1, "atoll-simulator"
	return kubernetes.NewForConfig(config)
}

func signal(informer cache.SharedIndexInformer, changed chan<- struct{}) error {
	send := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: send, DeleteFunc: send, UpdateFunc: func(_, object any) { send(object) }})
	return err
}

func (s *simulator) serve(ctx context.Context, changed <-chan struct{}) {
	heartbeats := time.NewTicker(heartbeatInterval)
	defer heartbeats.Stop()
	var retry <-chan time.Time
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-heartbeats.C:
			err = s.heartbeat(ctx)
		case <-changed:
			err = s.sweep(ctx)
		case <-retry:
			err = s.sweep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			retry = time.After(retryDelay)
			if s.Failed != nil {
				s.Failed(err)
			}
		}
	}
}
