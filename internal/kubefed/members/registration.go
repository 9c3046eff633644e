package members

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// registration is what a user's object says of a member. With a problem, it has no connection.
type registration struct {
	source     string
	labels     map[string]string
	connection fleetv1.ClusterConnection
	problem    string
}

// registration returns that of the first KubeFedCluster that a user wrote, or else FederatedCluster, or nil.
func (c *controller) registration(pass *reconcile.Pass, workspace string, current []*kinds.KubeFedCluster, legacy []*kinds.FederatedCluster) (*registration, error) {
	if i := slices.IndexFunc(current, isWritten[*kinds.KubeFedCluster]); i >= 0 {
		k := current[i]
		return &registration{source: federated.Title(kinds.KubeFedClusters, k.Namespace, k.Name), labels: k.Labels, connection: fleetv1.ClusterConnection{
			Endpoint: asURL(k.Spec.APIEndpoint), CABundle: k.Spec.CABundle, SecretRef: fleetv1.SecretReference{Namespace: k.Namespace, Name: k.Spec.SecretRef.Name},
		}}, nil
	}
	if len(legacy) == 0 {
		return nil, nil
	}
	f := legacy[0]
	r := &registration{source: federated.Title(kinds.FederatedClusters, f.Namespace, f.Name), labels: f.Labels}
	name := cmp.Or(f.Spec.ClusterRef.Name, f.Name)
	entry, listed := c.registry.Get(pass, store.Key{Workspace: workspace, Namespace: kinds.RegistryNamespace, Name: name})
	if !listed {
		entry, listed = c.registry.Get(pass, store.Key{Workspace: workspace, Namespace: f.Namespace, Name: name})
	}
	secret, exists := c.secrets.Get(pass, store.Key{Workspace: workspace, Namespace: f.Namespace, Name: f.Spec.SecretRef.Name})
	switch {
	case !listed || len(entry.Spec.KubernetesAPIEndpoints.ServerEndpoints) == 0:
		r.problem = fmt.Sprintf("there is no %s %s/%s with a server endpoint", kinds.RegistryClusters.GroupResource(), kinds.RegistryNamespace, name)
		return r, nil
	case !exists:
		r.problem = fmt.Sprintf("the secret %s/%s, which should hold the token, does not exist", f.Namespace, f.Spec.SecretRef.Name)
		return r, nil
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	endpoints := entry.Spec.KubernetesAPIEndpoints
	r.connection = fleetv1.ClusterConnection{
		Endpoint: asURL(addressFor(own, endpoints.ServerEndpoints)), CABundle: endpoints.CABundle, SecretRef: fleetv1.SecretReference{Namespace: f.Namespace, Name: secret.Name},
	}
	if ca := secret.Data[corev1.ServiceAccountRootCAKey]; len(ca) > 0 {
		r.connection.CABundle = ca
	}
	if len(secret.Data[fleetv1.MemberTokenKey]) > 0 || len(secret.Data[kubeconfigKey]) == 0 {
		return r, nil
	}
	return r, c.useKubeconfig(pass, workspace, f, secret, r)
}

// asURL gives a bare host and port its scheme.
func asURL(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	return "https://" + address
}

// addressFor returns the first endpoint that is for one of the hub's addresses, or else the first.
func addressFor(own []net.Addr, endpoints []kinds.ServerEndpoint) string {
	i := slices.IndexFunc(endpoints, func(endpoint kinds.ServerEndpoint) bool {
		_, clients, err := net.ParseCIDR(endpoint.ClientCIDR)
		return err == nil && slices.ContainsFunc(own, func(address net.Addr) bool {
			network, isIP := address.(*net.IPNet)
			return isIP && clients.Contains(network.IP)
		})
	})
	return endpoints[max(i, 0)].ServerAddress
}

const kubeconfigKey = "kubeconfig"

// useKubeconfig puts the token of a Secret's kubeconfig in a Secret of its own, for the Cluster to name.
func (c *controller) useKubeconfig(pass *reconcile.Pass, workspace string, owner *kinds.FederatedCluster, secret *corev1.Secret, r *registration) error {
	token, ca, err := credentialIn(secret.Data[kubeconfigKey])
	if err != nil {
		r.problem = fmt.Sprintf("the kubeconfig in the secret %s/%s %v", secret.Namespace, secret.Name, err)
		return nil
	}
	wanted, write := &corev1.Secret{Type: fleetv1.MemberTokenSecretType, ObjectMeta: metav1.ObjectMeta{
		Namespace: owner.Namespace, Name: "token-" + string(owner.UID), OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, kinds.FederatedClusters.GroupVersionKind)},
	}}, c.secrets.Create
	if made, exists := c.secrets.Get(pass, store.Key{Workspace: workspace, Namespace: wanted.Namespace, Name: wanted.Name}); exists {
		wanted, write = made.DeepCopy(), c.secrets.Update
	}
	wanted.Data = map[string][]byte{fleetv1.MemberTokenKey: []byte(token)}
	if r.connection.SecretRef.Name = wanted.Name; len(ca) > 0 {
		r.connection.CABundle = ca
	}
	_, err = write(pass, workspace, wanted)
	return err
}

// credentialIn returns what a kubeconfig's current context holds inline. The hub reads no file and runs no program for it.
func credentialIn(kubeconfig []byte) (token string, ca []byte, err error) {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return "", nil, errors.New("cannot be read")
	}
	context := config.Contexts[config.CurrentContext]
	if context == nil || config.AuthInfos[context.AuthInfo] == nil || config.AuthInfos[context.AuthInfo].Token == "" {
		return "", nil, errors.New(`has no bearer token in its current context; use "atoll cluster join" instead`)
	}
	if cluster := config.Clusters[context.Cluster]; cluster != nil {
		ca = cluster.CertificateAuthorityData
	}
	return config.AuthInfos[context.AuthInfo].Token, ca, nil
}

func isRefusal(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) }
