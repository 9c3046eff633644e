package agent

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

// SecretType marks the Secret of an agent.
const SecretType corev1.SecretType = "fleet.atoll.dev/agent"

// Keys of that Secret. The agent adds tls.key and tls.crt, and then removes the token.
const (
	urlKey        = "url"
	caKey         = "ca.crt"
	serverNameKey = "serverName"
	proxyKey      = "proxyURL"
	tokenKey      = "token"
	installedKey  = "installed"
)

// Settings are what joining tells an agent.
type Settings struct {
	// URL is where the hub serves this agent.
	URL string
	// CA verifies the hub, as PEM. Without it the system's roots do.
	CA []byte
	// ServerName is the name in the hub's certificate, if not the URL's host.
	ServerName string
	// ProxyURL is the way to the hub. Without it, HTTPS_PROXY and NO_PROXY apply.
	ProxyURL string
	// Token is exchanged for the first certificate.
	Token string
	// Installed has the API paths of all that the agent removes when its cluster is unjoined.
	Installed []string
}

// Data returns the settings as the content of the agent's Secret.
func (s Settings) Data() map[string][]byte {
	data := map[string][]byte{}
	for key, value := range map[string]string{
		urlKey: s.URL, caKey: string(s.CA), serverNameKey: s.ServerName, proxyKey: s.ProxyURL,
		tokenKey: s.Token, installedKey: strings.Join(s.Installed, "\n"),
	} {
		if value != "" {
			data[key] = []byte(value)
		}
	}
	return data
}

// settingsIn forgives the newline that a value made from a file ends in.
func settingsIn(secret *corev1.Secret) Settings {
	text := func(key string) string { return strings.TrimSpace(string(secret.Data[key])) }
	return Settings{
		URL: text(urlKey), CA: secret.Data[caKey], ServerName: text(serverNameKey), ProxyURL: text(proxyKey),
		Token: text(tokenKey), Installed: strings.Fields(text(installedKey)),
	}
}

// Check returns why an agent could not use the settings, or nil.
func (s Settings) Check() error {
	_, err := s.hub()
	return err
}

func (s Settings) hub() (tunnel.Hub, error) {
	if u, err := url.Parse(s.URL); err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return tunnel.Hub{}, fmt.Errorf("the hub's URL %q is not an https URL", s.URL)
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, ServerName: s.ServerName},
	}
	if len(s.CA) > 0 {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(s.CA) {
			return tunnel.Hub{}, errors.New("the hub's CA holds no PEM certificate")
		}
	}
	if s.ProxyURL != "" {
		proxy, err := url.Parse(s.ProxyURL)
		if err != nil || proxy.Hostname() == "" {
			// The URL may hold a password.
			return tunnel.Hub{}, errors.New("the proxy's URL is not one such as http://proxy.example:3128")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	return tunnel.Hub{URL: s.URL, Client: &http.Client{Transport: egress.RefuseRedirects(transport)}}, nil
}
