package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func newAdminKubeconfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "admin-kubeconfig",
		Short: "Print the administrator's kubeconfig from a hub's data directory",
		Long: `Print the kubeconfig that "atoll serve" wrote for the hub's administrator. Atoll's image has no shell, so this is
the way to get it out of a container. Whoever has it may do anything on the hub.`,
		Example: "  atoll admin-kubeconfig --data-dir /var/lib/atoll > hub.kubeconfig\n  atoll admin-kubeconfig --url https://127.0.0.1:8443",
		Args:    arguments(0, 0),
	}
	dir := cmd.Flags().String("data-dir", ".atoll", "The hub's data directory")
	address := cmd.Flags().String("url", "", "Reach the hub here, as through a port-forward, and still check its certificate for its own name")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := clientcmd.LoadFromFile(filepath.Join(*dir, "admin.kubeconfig"))
		if err != nil {
			return fmt.Errorf(`%w; give the --data-dir of a hub that "atoll serve" has started, as a user who may read it`, err)
		}
		if *address != "" {
			if err := readdress(config, *address); err != nil {
				return err
			}
		}
		content, err := clientcmd.Write(*config)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(content)
		}
		return err
	}
	return cmd
}

func readdress(config *clientcmdapi.Config, address string) error {
	to, err := url.Parse(address)
	if err != nil || to.Scheme != "https" || to.Host == "" || len(to.Path) > 1 {
		return fmt.Errorf("--url wants https://HOST or https://HOST:PORT, not %q", address)
	}
	for _, cluster := range config.Clusters {
		server, err := url.Parse(cluster.Server)
		if err != nil {
			return err
		}
		cluster.TLSServerName = cmp.Or(cluster.TLSServerName, server.Hostname())
		server.Host = to.Host
		cluster.Server = server.String()
	}
	return nil
}
