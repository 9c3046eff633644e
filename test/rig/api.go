package rig

import (
	"context"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Config returns the client configuration in a kubeconfig file, with no client-side rate limit.
func Config(kubeconfig string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

// answers returns a check that the server of kubeconfig answers 200 at each path. The file is read each
// time, since a server may write it as it starts.
func answers(kubeconfig string, paths ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		config, err := Config(kubeconfig)
		if err != nil {
			return err
		}
		config.Timeout = 5 * time.Second
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if _, err := client.Discovery().RESTClient().Get().AbsPath(path).MaxRetries(0).DoRaw(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}
