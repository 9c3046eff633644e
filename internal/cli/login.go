package cli

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/login"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

type loginCommand struct {
	*session
	options login.Options
}

func newLoginCommand(s *session) *cobra.Command {
	c := &loginCommand{session: s}
	cmd := &cobra.Command{
		Use:   "login URL",
		Short: "Sign in to a hub with its OIDC provider, and add a context for it to your kubeconfig",
		Long: `Sign in to a hub with its OIDC provider, and add a context for it to your kubeconfig. The URL may name a
workspace. For a hub whose certificate your system does not trust, pass --certificate-authority FILE.`,
		Example: "  atoll login https://atoll.example.com\n  atoll login https://atoll.example.com/clusters/root:org:team --device",
		Args:    arguments(1, 1),
		RunE:    c.run,
	}
	c.options.AddFlags(cmd.Flags())
	cmd.AddCommand(newLoginTokenCommand())
	return cmd
}

func (c *loginCommand) run(cmd *cobra.Command, args []string) error {
	config, host, err := c.anonymousConfig(args[0])
	if err != nil {
		return err
	}
	if err := c.askHub(cmd, config); err != nil {
		return err
	}
	name := cmp.Or(*c.flags.Context, host)
	if err := login.CheckName(*c.flags.KubeConfig, name); err != nil {
		return err
	}
	c.options.Profile = name
	token, err := c.options.SignIn(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	config.BearerToken = token.ID
	current, username, err := whoAmI(cmd, config)
	if err != nil {
		return err
	}
	if err := workspace.Enter(cmd.Context(), current); err != nil {
		return fmt.Errorf("you are signed in as %s, but %w", username, err)
	}
	user, err := c.options.User()
	if err != nil {
		return err
	}
	file, err := login.Save(*c.flags.KubeConfig, name, &clientcmdapi.Cluster{Server: current.URL(), CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName}, user)
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "signed in as %s; context %s in %s is current, in workspace %s\n", username, name, file, current.Path)
	}
	return err
}

// anonymousConfig takes nothing from the kubeconfig, whose credentials are for other servers.
func (c *loginCommand) anonymousConfig(address string) (config *rest.Config, host string, err error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" || parsed.Host == "" {
		return nil, "", fmt.Errorf("%q is not a hub's address, such as https://atoll.example.com", address)
	}
	config = &rest.Config{Host: address, TLSClientConfig: rest.TLSClientConfig{ServerName: *c.flags.TLSServerName}}
	if *c.flags.CAFile != "" {
		config.CAData, err = os.ReadFile(*c.flags.CAFile)
	}
	return config, parsed.Host, err
}

func (c *loginCommand) askHub(cmd *cobra.Command, config *rest.Config) error {
	hub, err := client.Connect(cmd.Context(), config)
	if errors.As(err, &x509.UnknownAuthorityError{}) {
		return fmt.Errorf("%w; ask the hub's administrator for its CA, and pass it with --certificate-authority", err)
	}
	if err != nil {
		return err
	}
	clientID := c.options.ClientID
	if err := hub.Get(cmd.Context(), loginv1.Path, &c.options.Settings); err != nil {
		return err
	}
	c.options.ClientID = cmp.Or(clientID, c.options.ClientID)
	return nil
}

// whoAmI proves that the hub accepts a token. It asks in the root, which every user may enter.
func whoAmI(cmd *cobra.Command, config *rest.Config) (*client.Workspace, string, error) {
	named, err := client.Connect(cmd.Context(), config)
	if err != nil {
		return nil, "", fmt.Errorf("the provider signed you in, but %w", err)
	}
	root, err := named.At(client.Root)
	if err != nil {
		return nil, "", err
	}
	review, err := root.Kube.AuthenticationV1().SelfSubjectReviews().Create(cmd.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return nil, "", err
	}
	return named, review.Status.UserInfo.Username, nil
}

func newLoginTokenCommand() *cobra.Command {
	var options login.Options
	var ca []byte
	cmd := &cobra.Command{
		Use:    "token",
		Short:  "Print a current token for kubectl, which runs this itself",
		Hidden: true,
		Args:   arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.CertificateAuthority = string(ca)
			token, err := options.Current(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(clientauthv1.ExecCredential{
				TypeMeta: metav1.TypeMeta{APIVersion: clientauthv1.SchemeGroupVersion.String(), Kind: "ExecCredential"},
				Status:   &clientauthv1.ExecCredentialStatus{Token: token.ID, ExpirationTimestamp: new(metav1.NewTime(token.Expiry))},
			})
		},
	}
	options.AddFlags(cmd.Flags())
	cmd.Flags().StringVar(&options.Profile, "profile", "", "Name under which the tokens are kept")
	cmd.Flags().StringVar(&options.Issuer, "issuer", "", "URL of the OIDC provider")
	cmd.Flags().BytesBase64Var(&ca, "issuer-ca", nil, "The provider's CA, as base64 of PEM")
	return cmd
}
