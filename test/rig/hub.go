package rig

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Hub is a running "atoll serve".
type Hub struct {
	*Server
	// URL is https://host:port, without a workspace.
	URL     string
	DataDir string
	// Kubeconfig is the file that the hub wrote for its admin. Commands that edit it should get a copy.
	Kubeconfig string
}

// HubOptions says how a hub differs from a plain "atoll serve".
type HubOptions struct {
	// Users are put in a token file, without rights. Each one's token is Token(name).
	Users []string
	// Flags are added to the command line. A hub reaches members only with AllowLoopback among them.
	Flags []string
	// Prepare, if set, fills the data directory before the first start.
	Prepare func(dataDir string) error
}

// AllowLoopback is the flag that lets a hub dial the rig's members.
const AllowLoopback = "--egress-allow=127.0.0.0/8"

// Token returns the bearer token of one of HubOptions.Users.
func Token(user string) string {
	return "token-of-" + user
}

// StartHub starts a hub on a new data directory and waits until it is ready.
func (r *Rig) StartHub(ctx context.Context, options HubOptions) (*Hub, error) {
	dir, err := r.newDir("hub")
	if err != nil {
		return nil, err
	}
	address, err := r.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	hub := &Hub{URL: "https://" + address, DataDir: filepath.Join(dir, "data")}
	hub.Kubeconfig = filepath.Join(hub.DataDir, "admin.kubeconfig")
	args := append([]string{"serve", "--data-dir", hub.DataDir, "--listen", address}, options.Flags...)
	if len(options.Users) > 0 {
		tokens := filepath.Join(dir, "tokens.csv")
		if err := writeTokens(tokens, options.Users); err != nil {
			return nil, err
		}
		args = append(args, "--token-auth-file", tokens)
	}
	if options.Prepare != nil {
		if err := options.Prepare(hub.DataDir); err != nil {
			return nil, err
		}
	}
	hub.Server = r.newServer(dir, "atoll", r.Programs.Atoll, args, answers(hub.Kubeconfig, "/readyz"))
	return hub, hub.Start(ctx)
}

func writeTokens(path string, users []string) error {
	var lines strings.Builder
	for _, user := range users {
		fmt.Fprintf(&lines, "%s,%s,%s\n", Token(user), user, user)
	}
	return os.WriteFile(path, []byte(lines.String()), 0o600)
}

// WriteKubeconfig writes a kubeconfig for the workspace at a path such as root:shop. It acts with
// token, or as the hub's admin if that is empty.
func (h *Hub) WriteKubeconfig(file, workspace, token string) error {
	config, err := clientcmd.LoadFromFile(h.Kubeconfig)
	if err != nil {
		return err
	}
	if err := clientcmd.ResolveLocalPaths(config); err != nil {
		return err
	}
	current := config.Contexts[config.CurrentContext]
	config.Clusters[current.Cluster].Server = h.URL + "/clusters/" + workspace
	if token != "" {
		config.AuthInfos[current.AuthInfo] = &clientcmdapi.AuthInfo{Token: token}
	}
	return clientcmd.WriteToFile(*config, file)
}
