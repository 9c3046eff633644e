// Package client is how the command line reaches a hub. A Workspace can only be had from Connect, which
// refuses any other server: the user's current context may be a production cluster.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	// Root is the path of the workspace that holds all others.
	Root = "root"

	pathPrefix   = "/clusters/"
	hubMark      = "+atoll"
	checkTimeout = 15 * time.Second
)

// Workspace holds clients for one workspace of a hub.
type Workspace struct {
	// Path is the workspace as its URL names it, such as root:org:team.
	Path    string
	Config  *rest.Config
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface

	hubURL string
	http   *http.Client
	scheme *runtime.Scheme
}

// Connect returns the workspace that config names, if its server is an Atoll hub. A URL without a
// workspace means root. It sends one request, a read of the server's version.
func Connect(ctx context.Context, config *rest.Config) (*Workspace, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if err := checkIsHub(ctx, config, httpClient); err != nil {
		return nil, err
	}
	hubURL, path, found := strings.Cut(strings.TrimRight(config.Host, "/"), pathPrefix)
	if !found {
		path = Root
	}
	return (&Workspace{Config: config, hubURL: hubURL, http: httpClient, scheme: newScheme()}).At(path)
}

// At returns the workspace at path on the same hub, as the same user. It may not exist.
func (w *Workspace) At(path string) (*Workspace, error) {
	return w.at(path, w.hubURL+pathPrefix+path)
}

func (w *Workspace) at(path, server string) (*Workspace, error) {
	other := &Workspace{Path: path, Config: rest.CopyConfig(w.Config), hubURL: w.hubURL, http: w.http, scheme: w.scheme}
	other.Config.Host = server
	var errs [2]error
	other.Kube, errs[0] = kubernetes.NewForConfigAndClient(other.Config, w.http)
	other.Dynamic, errs[1] = dynamic.NewForConfigAndClient(other.Config, w.http)
	return other, errors.Join(errs[:]...)
}

// URL returns the workspace's server URL.
func (w *Workspace) URL() string {
	return w.Config.Host
}

// HubURL returns the hub's URL, without a workspace.
func (w *Workspace) HubURL() string {
	return w.hubURL
}

// Get reads the JSON at a path in the workspace.
func (w *Workspace) Get(ctx context.Context, path string, into any) error {
	result := w.Kube.Discovery().RESTClient().Get().AbsPath(path).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

func checkIsHub(ctx context.Context, config *rest.Config, httpClient *http.Client) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	kube, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	body, err := kube.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach a hub at %s: %w", config.Host, failure.Err)
	}
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the server at %s does not accept your credentials (Unauthorized), or is not an Atoll hub; "+
			`sign in again with "atoll login", or choose a hub with --kubeconfig or --context`, config.Host)
	}
	if err != nil {
		return fmt.Errorf("the server at %s is not an Atoll hub, or is not ready: reading its version: %w", config.Host, err)
	}
	var info version.Info
	if json.Unmarshal(body, &info) != nil || !strings.Contains(info.GitVersion, hubMark) {
		return fmt.Errorf("the server at %s is not an Atoll hub; choose a hub with --kubeconfig or --context", config.Host)
	}
	return nil
}
