package demo

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/hub"
)

const invitation = `
These three members are not real clusters: they are workspaces standing in as members. Their nodes
are simulated: pods are scheduled and reported ready, but no container runs.

See the fleet in the console. Your browser will warn of the hub's own certificate. This link works once, and
"atoll console" prints another:

  %s

Try these next, in another terminal:

  export KUBECONFIG=%s PATH=%s:"$PATH"
  atoll status
  atoll why configmap/web
  atoll rollout history shop
  atoll cluster list
  atoll workspace tree root

With kubectl, look at a member, delete a copy and see it come back, roll out a change of your own, and then
keep the shop in Europe:

  kubectl --context us-1 -n shop get nodes,pods,deployments,services,configmaps
  kubectl --context us-1 -n shop delete configmap web
  kubectl -n shop set env deployment/web SEASON=winter
  atoll rollout status shop --watch
  kubectl -n shop patch placement shop --type merge -p '{"spec":{"clusters":{"labelSelector":{"matchLabels":{"region":"eu"}}}}}'
  atoll status --wait

The hub is at %s. Press Ctrl-C to stop it and remove its data.
`

// invite prints the commands to try, and makes what they need.
func invite(info hub.Info, dir, console string, out io.Writer) error {
	kubeconfig, bin := filepath.Join(dir, "kubeconfig"), filepath.Join(dir, "bin")
	if err := writeKubeconfig(info, kubeconfig); err != nil {
		return err
	}
	if err := linkProgram(bin); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, invitation, console, shellescape.Quote(kubeconfig), shellescape.Quote(bin), info.URL)
	return err
}

// writeKubeconfig writes the hub admin's kubeconfig with a context for the team and for each member.
func writeKubeconfig(info hub.Info, file string) error {
	admin, err := clientcmd.LoadFromFile(info.Kubeconfig)
	if err != nil {
		return err
	}
	root := admin.Contexts[admin.CurrentContext]
	config := clientcmdapi.NewConfig()
	config.AuthInfos, config.CurrentContext = admin.AuthInfos, teamWorkspace
	for _, s := range append(standIns(), standIn{name: teamWorkspace}) {
		config.Clusters[s.name] = admin.Clusters[root.Cluster].DeepCopy()
		config.Clusters[s.name].Server = info.URL + "/clusters/" + client.Root + ":" + s.name
		config.Contexts[s.name] = &clientcmdapi.Context{Cluster: s.name, AuthInfo: root.AuthInfo}
	}
	return clientcmd.WriteToFile(*config, file)
}

// linkProgram makes a directory in which this program is named atoll. Under "go run" it is on no PATH.
func linkProgram(dir string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return os.Symlink(program, filepath.Join(dir, "atoll"))
}
