package rig

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// StartAgent does for a joined cluster's agent what a node would. It waits for the Deployment, and runs
// atoll with its arguments and a token of its service account.
func (r *Rig) StartAgent(ctx context.Context, member *Member, cluster string) (*Server, error) {
	config, err := Config(member.Kubeconfig)
	if err != nil {
		return nil, err
	}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	deployment, err := awaitAgent(ctx, api, cluster)
	if err != nil {
		return nil, fmt.Errorf("waiting for the agent of %s: %w", cluster, err)
	}
	pod := deployment.Spec.Template.Spec
	token, err := api.CoreV1().ServiceAccounts(deployment.Namespace).CreateToken(ctx, pod.ServiceAccountName, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	dir, err := r.newDir("agent")
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{member.Name: {Server: member.URL, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{member.Name: {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{member.Name: {Cluster: member.Name, AuthInfo: member.Name}},
		CurrentContext: member.Name,
	}, kubeconfig); err != nil {
		return nil, err
	}
	// The hub tells whether an agent is ready.
	agent := r.newServer(dir, "agent", r.Programs.Atoll, append(pod.Containers[0].Args, "--kubeconfig", kubeconfig), func(context.Context) error { return nil })
	return agent, agent.Start(ctx)
}

func awaitAgent(ctx context.Context, api kubernetes.Interface, cluster string) (found appsv1.Deployment, err error) {
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		list, err := api.AppsV1().Deployments("").List(ctx, metav1.ListOptions{LabelSelector: "fleet.atoll.dev/account"})
		if err != nil {
			return false, err
		}
		for _, found = range list.Items {
			if strings.HasPrefix(found.Name, "atoll-"+cluster+"-") {
				return true, nil
			}
		}
		return false, nil
	})
	return found, err
}
