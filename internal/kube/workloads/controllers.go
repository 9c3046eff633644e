package workloads

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/statefulset"
)

const (
	workers = 2
	// A workspace's controllers share this rate, so that a Deployment of a million replicas starves no neighbour.
	requestsPerSecond, burst = 200, 400
)

// startControllers runs upstream's controllers against one API until the context ends. wait returns
// once they have ended.
func startControllers(ctx context.Context, config *rest.Config) (wait func(), err error) {
	config.QPS, config.Burst = requestsPerSecond, burst
	config.ContentType, config.UserAgent, config.WarningHandler = runtime.ContentTypeProtobuf, "kube-controller-manager", rest.NoWarnings{}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// They report their routine work, and every start complains that the metrics are registered already.
	ctx = klog.NewContext(ctx, logr.Discard())

	factory := informers.NewSharedInformerFactory(api, 0)
	core, apps := factory.Core().V1(), factory.Apps().V1()
	daemonSets, daemonSetsErr := daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(), core.Pods(), core.Nodes(), api,
		flowcontrol.NewBackOff(time.Second, 15*time.Minute))
	deployments, deploymentsErr := deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), core.Pods(), api)
	replicaSets := replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), core.Pods(), api, replicaset.BurstReplicas)
	statefulSets := statefulset.NewStatefulSetController(ctx, core.Pods(), apps.StatefulSets(), core.PersistentVolumeClaims(), apps.ControllerRevisions(), api)
	// The last two informers are for a feature gate that is off.
	jobs, jobsErr := job.NewController(ctx, api, core.Pods(), factory.Batch().V1().Jobs(), nil, nil)
	if err := errors.Join(daemonSetsErr, deploymentsErr, jobsErr); err != nil {
		return nil, err
	}

	factory.StartWithContext(ctx)
	var running sync.WaitGroup
	for _, run := range []func(context.Context, int){daemonSets.Run, deployments.Run, replicaSets.Run, statefulSets.Run, jobs.Run} {
		running.Go(func() { run(ctx, workers) })
	}
	return func() {
		running.Wait()
		factory.Shutdown()
	}, nil
}
