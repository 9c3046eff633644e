package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func TestAControllerRuntimeOperatorLeadsReconcilesAndHandsOver(t *testing.T) {
	t.Parallel()
	ctrl.SetLogger(logr.Discard())
	s := newWorkspace(t)
	s.kubectl("apply", "-f", "testdata/operator.yaml")
	s.kubectl("wait", "--for=condition=Established", "--timeout="+patience.String(), "crd/greetings.operator.example.com")
	config := inWorkspace(t, s.hub, s.path, s.kubectl("create", "token", "operator")).config()
	greet := func(text string) {
		s.apply(`{"apiVersion": "operator.example.com/v1", "kind": "Greeting", "metadata": {"name": "hi"}, "text": "` + text + `"}`)
	}
	awaitGreeted := func(text, status string) {
		t.Helper()
		s.await(text, "get", "configmap/hi", "-o", "jsonpath={.data.text}")
		s.await(status, "get", "greeting/hi", "-o", "jsonpath={.status.by} {.status.observedGeneration}")
	}

	_, stopFirst := startOperator(t, config, "first")
	greet("hello")
	awaitGreeted("hello", "first 1")

	second, _ := startOperator(t, config, "second")
	greet("good day")
	awaitGreeted("good day", "first 2")
	s.kubectl("delete", "configmap/hi")
	awaitGreeted("good day", "first 2")
	select {
	case <-second.Elected():
		t.Fatal("both operators lead")
	default:
	}

	stopFirst()
	awaitGreeted("good day", "second 2")
	equal(t, "the Lease's changes of hands", s.kubectl("get", "lease/greeter", "-o", "jsonpath={.spec.leaseTransitions}"), "1")

	s.kubectl("delete", "greeting/hi")
	s.awaitGone("configmap/hi")
}

// startOperator runs a manager until stop is called or the test ends.
func startOperator(t *testing.T, config *rest.Config, name string) (manager ctrl.Manager, stop func()) {
	t.Helper()
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Metrics:                       metricsserver.Options{BindAddress: "0"},
		Controller:                    ctrlconfig.Controller{SkipNameValidation: new(true)},
		Client:                        ctrlclient.Options{Cache: &ctrlclient.CacheOptions{Unstructured: true}},
		LeaderElection:                true,
		LeaderElectionID:              "greeter",
		LeaderElectionNamespace:       metav1.NamespaceDefault,
		LeaderElectionReleaseOnCancel: true,
		// The Lease changes hands only when it is released, however slow the machine.
		LeaseDuration: new(10 * patience),
		RenewDeadline: new(5 * patience),
		RetryPeriod:   new(200 * time.Millisecond),
	})
	must(t, err)
	must(t, ctrl.NewControllerManagedBy(manager).For(newGreeting()).Owns(&corev1.ConfigMap{}).Complete(greeter{manager.GetClient(), name}))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- manager.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("the %s operator: %v", name, err)
		}
	})
	t.Cleanup(stop)
	return manager, stop
}

func newGreeting() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "operator.example.com/v1", "kind": "Greeting"}}
}

// greeter keeps each Greeting's text in a ConfigMap that it owns, and signs the Greeting's status.
type greeter struct {
	client ctrlclient.Client
	name   string
}

func (g greeter) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	greeting := newGreeting()
	if err := g.client.Get(ctx, request.NamespacedName, greeting); err != nil {
		return ctrl.Result{}, ctrlclient.IgnoreNotFound(err)
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, g.client, configMap, func() error {
		configMap.Data = map[string]string{"text": fmt.Sprint(greeting.Object["text"])}
		return ctrl.SetControllerReference(greeting, configMap, g.client.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	status := fmt.Appendf(nil, `{"status": {"by": %q, "observedGeneration": %d}}`, g.name, greeting.GetGeneration())
	return ctrl.Result{}, g.client.Status().Patch(ctx, greeting, ctrlclient.RawPatch(types.MergePatchType, status))
}
