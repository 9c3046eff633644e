package join

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

const memberKubeconfig = `apiVersion: v1
kind: Config
current-context: eu
contexts:
- {name: eu, context: {cluster: eu, user: admin}}
- {name: us, context: {cluster: us, user: admin}}
clusters:
- name: eu
  cluster:
    server: https://eu.example:6443/
    certificate-authority: ca.pem
- {name: us, cluster: {server: "https://us.example", tls-server-name: kubernetes}}
users:
- {name: admin, user: {token: s3cret}}
`

// connectionFrom loads a kubeconfig that lies beside a CA file, which holds a private key too.
func connectionFrom(t *testing.T, kubeconfig, context, endpoint string) (fleetv1.ClusterConnection, error) {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("eu.example", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, content := range map[string][]byte{"ca.pem": append(chain, key...), "config": []byte(kubeconfig)} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	config, err := LoadMember(filepath.Join(dir, "config"), context)
	if err != nil {
		return fleetv1.ClusterConnection{}, err
	}
	return connectionFor(Options{Name: "eu-1", Member: config, Endpoint: endpoint})
}

func TestTheHubGetsTheEndpointAndOnlyTheCertificatesOfACAFile(t *testing.T) {
	for name, kubeconfig := range map[string]string{
		"plain":   memberKubeconfig,
		"Windows": "\ufeff" + strings.ReplaceAll(memberKubeconfig, "\n", "\r\n"),
	} {
		got, err := connectionFrom(t, kubeconfig, "", "")
		if err != nil || got.Endpoint != "https://eu.example:6443" || !bytes.Contains(got.CABundle, []byte("CERTIFICATE")) || bytes.Contains(got.CABundle, []byte("KEY-")) {
			t.Errorf("%s: got endpoint %q, CA %q, %v", name, got.Endpoint, got.CABundle, err)
		}
	}
}

func TestAContextWithoutACAKeepsItsServerNameUnderAnotherEndpoint(t *testing.T) {
	got, err := connectionFrom(t, memberKubeconfig, "us", "https://10.0.0.7:6443")
	if err != nil || got.Endpoint != "https://10.0.0.7:6443" || got.TLSServerName != "kubernetes" || got.CABundle != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnUnusableKubeconfigIsRefusedWithItsCause(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(memberKubeconfig, old, replacement, 1) }
	for want, tc := range map[string]struct{ kubeconfig, context, endpoint string }{
		"has no context; is it":                {kubeconfig: ""},
		"reading the member's kubeconfig":      {kubeconfig: "{{"},
		`no context "asia"`:                    {kubeconfig: memberKubeconfig, context: "asia"},
		"--member-context: eu, us":             {kubeconfig: edited("current-context: eu\n", "")},
		`names the cluster "gone"`:             {kubeconfig: edited("cluster: eu,", "cluster: gone,")},
		"missing.pem":                          {kubeconfig: edited("ca.pem", "missing.pem")},
		"not a PEM certificate":                {kubeconfig: edited("ca.pem", "config")},
		"insecure-skip-tls-verify":             {kubeconfig: edited("certificate-authority: ca.pem", "insecure-skip-tls-verify: true")},
		"only over TLS":                        {kubeconfig: edited("https://eu", "http://eu")},
		`--endpoint "eu:6443" is not an https`: {kubeconfig: memberKubeconfig, endpoint: "eu:6443"},
	} {
		if _, err := connectionFrom(t, tc.kubeconfig, tc.context, tc.endpoint); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
