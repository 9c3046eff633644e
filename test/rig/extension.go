package rig

import (
	"context"
	"net"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Extension is a running copy of Kubernetes' sample extension API server, on an etcd of its own. It serves the group
// wardle.example.com.
type Extension struct {
	*Server

	// Port is on the loopback address.
	Port string
	etcd *Etcd
}

// StartExtension starts the sample server for the cluster of a kubeconfig, with a certificate and its key.
func (r *Rig) StartExtension(ctx context.Context, kubeconfig, certFile, keyFile string) (*Extension, error) {
	program, err := goCommand(ctx, "tool", "-n", "k8s.io/sample-apiserver")
	if err != nil {
		return nil, err
	}
	dir, err := r.newDir("extension")
	if err != nil {
		return nil, err
	}
	address, err := r.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	e := &Extension{Port: port}
	if e.etcd, err = r.StartEtcd(ctx, false); err != nil {
		return nil, err
	}
	own := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"own": {Server: "https://" + address, CertificateAuthority: certFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"own": {Username: "anonymous"}},
		Contexts:       map[string]*clientcmdapi.Context{"own": {Cluster: "own", AuthInfo: "own"}},
		CurrentContext: "own",
	}, own); err != nil {
		return nil, err
	}
	e.Server = r.newServer(dir, "sample-apiserver", program, []string{
		"--etcd-servers=" + e.etcd.URL, "--bind-address=" + host, "--secure-port=" + port,
		"--tls-cert-file=" + certFile, "--tls-private-key-file=" + keyFile,
		"--kubeconfig=" + kubeconfig, "--authentication-kubeconfig=" + kubeconfig, "--authorization-kubeconfig=" + kubeconfig,
	}, answers(own, "/readyz"))
	return e, e.Start(ctx)
}

// Destroy ends the server and its etcd.
func (e *Extension) Destroy() {
	e.Kill()
	e.etcd.Kill()
}
