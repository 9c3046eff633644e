package workspace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

// historyExtension is where a context remembers the workspace that it pointed at before.
const historyExtension = "atoll.dev/workspace"

type history struct {
	Previous string `json:"previous"`
}

// Kubeconfig is one context of the user's kubeconfig files. Each edit goes to the file that it came from.
type Kubeconfig struct {
	files   *clientcmd.PathOptions
	config  *clientcmdapi.Config
	context string
}

// OpenKubeconfig reads a context as kubectl does. Both file and context may be empty, for the defaults.
func OpenKubeconfig(file, context string) (*Kubeconfig, error) {
	files := clientcmd.NewDefaultPathOptions()
	files.LoadingRules.ExplicitPath = file
	config, err := files.GetStartingConfig()
	if err != nil {
		return nil, err
	}
	context = cmp.Or(context, config.CurrentContext)
	if found := config.Contexts[context]; found == nil || config.Clusters[found.Cluster] == nil {
		return nil, errors.New("the kubeconfig has no context for the hub; choose one with --context")
	}
	return &Kubeconfig{files: files, config: config, context: context}, nil
}

// Previous returns the path of the workspace that the context pointed at before its present one.
func (k *Kubeconfig) Previous() (string, error) {
	var past history
	extension, ok := k.config.Contexts[k.context].Extensions[historyExtension].(*runtime.Unknown)
	if !ok || json.Unmarshal(extension.Raw, &past) != nil || past.Previous == "" {
		return "", fmt.Errorf("context %q has no previous workspace", k.context)
	}
	if strings.HasPrefix(past.Previous, homes+":") {
		return ":" + past.Previous, nil
	}
	return past.Previous, nil
}

// Use points the context at another workspace, and makes it the current one. No other context changes.
func (k *Kubeconfig) Use(from, to *client.Workspace) error {
	k.config.CurrentContext = k.context
	if context := k.config.Contexts[k.context]; from.Path != to.Path {
		past, err := json.Marshal(history{Previous: from.Path})
		if err != nil {
			return err
		}
		context.Extensions[historyExtension] = &runtime.Unknown{Raw: past}
		k.ownCluster(context).Server = to.URL()
	}
	if err := clientcmd.ModifyConfig(k.files, *k.config, false); err != nil {
		return fmt.Errorf("writing the kubeconfig: %w", err)
	}
	return nil
}

// ownCluster returns the context's cluster entry, after giving it a copy if another context shares it.
func (k *Kubeconfig) ownCluster(context *clientcmdapi.Context) *clientcmdapi.Cluster {
	cluster := k.config.Clusters[context.Cluster]
	for _, other := range k.config.Contexts {
		if other != context && other.Cluster == context.Cluster {
			for context.Cluster = k.context; k.config.Clusters[context.Cluster] != nil; {
				context.Cluster += "-workspace"
			}
			cluster = cluster.DeepCopy()
			k.config.Clusters[context.Cluster] = cluster
			break
		}
	}
	return cluster
}
