package hub

import (
	"bytes"
	"fmt"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/hub/datadir"
	"github.com/atoll-dev/atoll/internal/hub/pki"
)

// contextName names the one context, and its cluster, in a new admin.kubeconfig.
const contextName = "atoll"

// writeKubeconfig writes the administrator's kubeconfig, unless the one there still works. So a restart
// does not move a user from the workspace that they chose back to the root.
func writeKubeconfig(path, hubURL, serverName string, certificates *pki.PKI) error {
	workspaces := hubURL + "/clusters/"
	if old, err := clientcmd.BuildConfigFromFlags("", path); err == nil && strings.HasPrefix(old.Host, workspaces) && old.ServerName == serverName &&
		bytes.Equal(old.CAData, certificates.CA.Cert) && bytes.Equal(old.CertData, certificates.Admin.Cert) {
		return nil
	}
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{contextName: {Server: workspaces + corev1alpha1.Root, TLSServerName: serverName, CertificateAuthorityData: certificates.CA.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{pki.AdminUser: {ClientCertificateData: certificates.Admin.Cert, ClientKeyData: certificates.Admin.Key}},
		Contexts:       map[string]*clientcmdapi.Context{contextName: {Cluster: contextName, AuthInfo: pki.AdminUser}},
		CurrentContext: contextName,
	})
	if err == nil {
		err = datadir.WriteFile(path, content)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
