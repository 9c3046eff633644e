package workspace

import (
	"cmp"
	"fmt"
	"io"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// MemberContext is a context that reaches a member through the hub.
type MemberContext struct {
	Name, Server string
	// Namespace defaults to that of the hub's context.
	Namespace string
}

// AddMember writes a context with the user of the hub's. It replaces none that leads elsewhere.
func (k *Kubeconfig) AddMember(member MemberContext) error {
	context, cluster := k.config.Contexts[member.Name], k.config.Clusters[member.Name]
	if context != nil && context.Cluster != member.Name || cluster != nil && cluster.Server != member.Server {
		return fmt.Errorf("the kubeconfig has a context or cluster %q that leads elsewhere; delete it, or choose another name with --name", member.Name)
	}
	k.setMember(member)
	if context != nil && cluster != nil {
		k.config.Contexts[member.Name].LocationOfOrigin = context.LocationOfOrigin
	}
	if err := clientcmd.ModifyConfig(k.files, *k.config, false); err != nil {
		return fmt.Errorf("writing the kubeconfig: %w", err)
	}
	return nil
}

// PrintMember writes a kubeconfig that has that context alone, and needs no other file.
func (k *Kubeconfig) PrintMember(w io.Writer, member MemberContext) error {
	k.setMember(member)
	k.config.CurrentContext = member.Name
	if err := clientcmdapi.MinifyConfig(k.config); err != nil {
		return err
	}
	if err := clientcmdapi.FlattenConfig(k.config); err != nil {
		return err
	}
	content, err := clientcmd.Write(*k.config)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func (k *Kubeconfig) setMember(member MemberContext) {
	hub := k.config.Contexts[k.context]
	cluster := k.config.Clusters[hub.Cluster].DeepCopy()
	cluster.Server = member.Server
	k.config.Clusters[member.Name] = cluster
	k.config.Contexts[member.Name] = &clientcmdapi.Context{
		LocationOfOrigin: hub.LocationOfOrigin, Cluster: member.Name, AuthInfo: hub.AuthInfo, Namespace: cmp.Or(member.Namespace, hub.Namespace),
	}
}
