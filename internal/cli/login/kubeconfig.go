package login

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/pflag"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// AddFlags binds the options that a user may choose.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.ClientID, "client-id", "", "Client at the OIDC provider, if not the one that the hub names")
	flags.StringSliceVar(&o.Scopes, "scope", nil, "Scopes to ask for besides openid and, where offered, email, profile, groups and offline_access")
	flags.BoolVar(&o.Device, "device", false, "Sign in with a code, in a browser on any machine")
	flags.IntVar(&o.CallbackPort, "callback-port", 0, "Loopback port that the browser returns to, for a provider that needs a fixed one")
}

// User returns a kubeconfig's user who gets tokens from "atoll login token".
func (o Options) User() (*clientcmdapi.AuthInfo, error) {
	args := []string{"login", "token", "--issuer=" + o.Issuer, "--client-id=" + o.ClientID, "--profile=" + o.Profile}
	if o.CertificateAuthority != "" {
		args = append(args, "--issuer-ca="+base64.StdEncoding.EncodeToString([]byte(o.CertificateAuthority)))
	}
	for _, scope := range o.Scopes {
		args = append(args, "--scope="+scope)
	}
	if o.Device {
		args = append(args, "--device")
	}
	if o.CallbackPort != 0 {
		args = append(args, fmt.Sprintf("--callback-port=%d", o.CallbackPort))
	}
	command, err := ownCommand()
	return &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion:      clientauthv1.SchemeGroupVersion.String(),
		Command:         command,
		Args:            args,
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		InstallHint:     "Install atoll, and run \"atoll login\" again.",
	}}, err
}

// ownCommand prefers the name on the PATH, which outlasts an upgrade.
func ownCommand() (string, error) {
	if _, err := exec.LookPath("atoll"); err == nil {
		return "atoll", nil
	}
	return os.Executable()
}

// Save adds a context to the kubeconfig, or replaces the one of that name, and makes it the current one.
// file may be empty, for kubectl's default. It returns the file's path.
func Save(file, name string, cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) (string, error) {
	files, config, err := open(file, name)
	if err != nil {
		return "", err
	}
	config.Clusters[name], config.AuthInfos[name] = cluster, user
	config.Contexts[name], config.CurrentContext = &clientcmdapi.Context{Cluster: name, AuthInfo: name}, name
	if err := clientcmd.ModifyConfig(files, *config, false); err != nil {
		return "", fmt.Errorf("writing the kubeconfig: %w", err)
	}
	return files.GetDefaultFilename(), nil
}

// CheckName tells whether Save would refuse a name, before the user takes the trouble to sign in.
func CheckName(file, name string) error {
	_, _, err := open(file, name)
	return err
}

// open reads the kubeconfig, and refuses a name that it has for anything that Save did not make.
func open(file, name string) (*clientcmd.PathOptions, *clientcmdapi.Config, error) {
	files := clientcmd.NewDefaultPathOptions()
	files.LoadingRules.ExplicitPath = file
	config, err := files.GetStartingConfig()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	user := config.AuthInfos[name]
	ours := user != nil && user.Exec != nil && slices.Contains(user.Exec.Args, "--profile="+name)
	if !ours && (user != nil || config.Clusters[name] != nil || config.Contexts[name] != nil) {
		return nil, nil, fmt.Errorf("the kubeconfig already has an entry named %q that atoll login did not make; choose another name with --context", name)
	}
	return files, config, nil
}
