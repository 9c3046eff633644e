package join

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// LoadMember returns the client configuration of a context in a kubeconfig file, or of its current one.
func LoadMember(file, context string) (*rest.Config, error) {
	raw, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: file}).Load()
	if err != nil {
		return nil, fmt.Errorf("reading the member's kubeconfig: %w", err)
	}
	names := slices.Sorted(maps.Keys(raw.Contexts))
	context = cmp.Or(context, raw.CurrentContext)
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no context; is it the member's kubeconfig?", file)
	case context == "" && len(names) == 1:
		context = names[0]
	case context == "":
		return nil, fmt.Errorf("%s has no current context; choose one with --member-context: %s", file, strings.Join(names, ", "))
	case raw.Contexts[context] == nil:
		return nil, fmt.Errorf("%s has no context %q; choose one with --member-context: %s", file, context, strings.Join(names, ", "))
	}
	if name := raw.Contexts[context].Cluster; raw.Clusters[name] == nil {
		return nil, fmt.Errorf("context %q of %s names the cluster %q, which the file does not have", context, file, name)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*raw, context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading context %q of %s: %w", context, file, err)
	}
	return config, nil
}

func newMemberClient(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.WarningHandler = -1, requestTimeout, rest.NoWarnings{}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("the member's credentials: %w", err)
	}
	return client, nil
}

// connectionFor returns all that the hub gets from the member's kubeconfig: where it is, and its CA.
func connectionFor(options Options) (fleetv1.ClusterConnection, error) {
	endpoint, err := endpointFor(options)
	if err != nil {
		return fleetv1.ClusterConnection{}, err
	}
	bundle, err := caBundle(options.Member.TLSClientConfig)
	return fleetv1.ClusterConnection{
		Endpoint:      endpoint,
		CABundle:      bundle,
		TLSServerName: options.Member.ServerName,
		SecretRef:     fleetv1.SecretReference{Namespace: fleetv1.SystemNamespace, Name: options.Name},
	}, err
}

func endpointFor(options Options) (string, error) {
	source, endpoint := "--endpoint", options.Endpoint
	if endpoint == "" {
		server, _, err := rest.DefaultServerUrlFor(options.Member)
		if err != nil {
			return "", fmt.Errorf("the member's server: %w", err)
		}
		source, endpoint = "the member's server", server.String()
	}
	if u, err := url.Parse(endpoint); err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return "", fmt.Errorf("%s %q is not an https URL such as https://eu-1.example:6443; the hub sends its token only over TLS", source, endpoint)
	}
	return strings.TrimRight(endpoint, "/"), nil
}

// caBundle returns the certificates of the member's CA, and nothing else that its file may hold.
// Without a CA the hub uses its system roots, as kubectl does.
func caBundle(tls rest.TLSClientConfig) ([]byte, error) {
	if tls.Insecure {
		return nil, errors.New("the member's kubeconfig has insecure-skip-tls-verify, and the hub sends its token only to a server that it has verified; " +
			"give the kubeconfig the member's certificate-authority instead")
	}
	return certificatesOf(tls, "the member's")
}

// certificatesOf returns the certificates of a server's CA as PEM, or nil if none is named.
func certificatesOf(tls rest.TLSClientConfig, whose string) ([]byte, error) {
	data := tls.CAData
	if len(data) == 0 && tls.CAFile != "" {
		var err error
		if data, err = os.ReadFile(tls.CAFile); err != nil {
			return nil, fmt.Errorf("reading %s certificate-authority: %w", whose, err)
		}
	}
	if len(data) == 0 {
		return nil, nil
	}
	certificates, err := cert.ParseCertsPEM(data)
	if err != nil {
		return nil, fmt.Errorf("%s certificate-authority is not a PEM certificate: %w", whose, err)
	}
	return cert.EncodeCertificates(certificates...)
}
