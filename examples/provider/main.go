// Command provider is one controller for every workspace that binds the export "greetings". For each Greeting it
// writes a ConfigMap beside it, if that workspace has accepted the claim. Run it in the export's workspace:
//
//	atoll api export greetings -f examples/provider/greetings.yaml --claim configmaps=create,patch
//	go run ./examples/provider
//
// It uses only client-go, and nothing of Atoll.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	log.Print("waiting for the first workspace to bind the export")
	if config.Host, err = virtualWorkspace(ctx, config); err != nil {
		return err
	}
	log.Print("serving ", config.Host)
	return serve(ctx, config)
}

// virtualWorkspace returns the address at which the provider reaches its consumers.
func virtualWorkspace(ctx context.Context, config *rest.Config) (url string, err error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return "", err
	}
	slices := client.Resource(schema.GroupVersionResource{Group: "apis.kcp.io", Version: "v1alpha1", Resource: "apiexportendpointslices"})
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		slice, err := slices.Get(ctx, "greetings", metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		if endpoints, _, _ := unstructured.NestedSlice(slice.Object, "status", "endpoints"); len(endpoints) > 0 {
			url, _ = endpoints[0].(map[string]any)["url"].(string)
		}
		return url != "", nil
	})
	return url, err
}
