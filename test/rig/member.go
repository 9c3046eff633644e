package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Member is a Kubernetes control plane without nodes. The embedded Server is its kube-apiserver: Kill
// and Start make an outage that loses no data.
type Member struct {
	*Server
	Name string
	URL  string
	// Kubeconfig is a self-contained file for a cluster admin.
	Kubeconfig string
	Etcd       *Etcd

	dir         string
	controllers *Server
}

// MemberOptions says how a member differs from a bare kube-apiserver with RBAC.
type MemberOptions struct {
	// Controllers runs kube-controller-manager too.
	Controllers bool
	// Durable has etcd fsync, as it does in production.
	Durable bool
	// Flags are added to kube-apiserver's.
	Flags []string
	// ControllerFlags are added to kube-controller-manager's.
	ControllerFlags []string
	// Programs is a folder with the kube-apiserver and kube-controller-manager of another release.
	Programs string
}

// StartMember starts an empty member and waits until it is ready.
func (r *Rig) StartMember(ctx context.Context, name string, options MemberOptions) (*Member, error) {
	dir, err := r.newDir(name)
	if err != nil {
		return nil, err
	}
	address, err := r.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	m := &Member{Name: name, URL: "https://" + address, Kubeconfig: filepath.Join(dir, "kubeconfig"), dir: dir}
	if err := m.writeCredentials(); err != nil {
		return nil, err
	}
	if m.Etcd, err = r.StartEtcd(ctx, options.Durable); err != nil {
		return nil, err
	}
	apiServer, controllerManager := r.Programs.APIServer, r.Programs.ControllerManager
	if options.Programs != "" {
		apiServer, controllerManager = filepath.Join(options.Programs, "kube-apiserver"), filepath.Join(options.Programs, "kube-controller-manager")
	}
	m.Server = r.newServer(dir, "kube-apiserver", apiServer, append(m.apiServerArgs(address), options.Flags...),
		answers(m.Kubeconfig, "/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default"))
	if err := m.Start(ctx); err != nil || !options.Controllers {
		return m, err
	}
	m.controllers = r.newServer(dir, "kube-controller-manager", controllerManager, append(m.controllerArgs(), options.ControllerFlags...),
		answers(m.Kubeconfig, "/api/v1/namespaces/default/serviceaccounts/default"))
	return m, m.controllers.Start(ctx)
}

// Destroy ends all of the member's processes.
func (m *Member) Destroy() {
	if m.controllers != nil {
		m.controllers.Kill()
	}
	m.Kill()
	m.Etcd.Kill()
}

func (m *Member) apiServerArgs(address string) []string {
	host, port, _ := net.SplitHostPort(address)
	return []string{
		"--etcd-servers=" + m.Etcd.URL,
		"--bind-address=" + host,
		"--advertise-address=" + host,
		"--secure-port=" + port,
		"--tls-cert-file=" + m.file("serving.crt"),
		"--tls-private-key-file=" + m.file("serving.key"),
		"--token-auth-file=" + m.file("tokens.csv"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + m.URL,
		"--service-account-key-file=" + m.file("accounts.key"),
		"--service-account-signing-key-file=" + m.file("accounts.key"),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged",
		// The Service "kubernetes" may not have a loopback endpoint.
		"--endpoint-reconciler-type=none",
		// Webhooks and APIServices are then dialled at their endpoints, of which there are none without
		// nodes, and never at a cluster IP, which could be some real host.
		"--enable-aggregator-routing",
	}
}

func (m *Member) controllerArgs() []string {
	return []string{
		"--kubeconfig=" + m.Kubeconfig,
		"--service-account-private-key-file=" + m.file("accounts.key"),
		"--root-ca-file=" + m.file("serving.crt"),
		"--flex-volume-plugin-dir=" + m.file("plugins"),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
	}
}

func (m *Member) writeCredentials() error {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"kubernetes"})
	if err != nil {
		return err
	}
	accountsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	return errors.Join(
		os.WriteFile(m.file("serving.crt"), chain, 0o600),
		os.WriteFile(m.file("serving.key"), key, 0o600),
		os.WriteFile(m.file("accounts.key"), accountsKey, 0o600),
		os.WriteFile(m.file("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{m.Name: {Server: m.URL, CertificateAuthorityData: chain}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{m.Name: {Token: token}},
			Contexts:       map[string]*clientcmdapi.Context{m.Name: {Cluster: m.Name, AuthInfo: m.Name}},
			CurrentContext: m.Name,
		}, m.Kubeconfig),
	)
}

func (m *Member) file(name string) string {
	return filepath.Join(m.dir, name)
}
