package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/credentials"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
)

var (
	platforms = []credentialsv1.Platform{
		credentialsv1.AWS, credentialsv1.GCP, credentialsv1.Azure, credentialsv1.OpenStack, credentialsv1.VSphere,
		credentialsv1.Ovirt, credentialsv1.Kubevirt, credentialsv1.IBMCloud, credentialsv1.IBMCloudPowerVS, credentialsv1.Nutanix,
	}
	modes = []credentialsv1.Mode{credentialsv1.Mint, credentialsv1.Passthrough, credentialsv1.Manual, credentialsv1.ShortLived}
)

type accountFlags struct {
	*pflag.FlagSet
	platform, mode, secret, region, infrastructure string
	endpoints                                      map[string]string
	clusters, actions, roles                       []string
	rotateAfter                                    time.Duration
	manageRoles                                    bool
}

func newCredentialsSetupCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup [NAME]",
		Short: "Make or change the CloudAccount that requests are served from",
		Long: `Store a cloud's root credentials, make a CloudAccount for them, and wait until it is ready. If it is not,
undo both. For an account that exists, change only what the flags name. NAME defaults to "default".

--from-file reads, for AWS, a credentials file or the console's .csv; for GCP, a service account's key; for
Azure, a service principal in JSON; for OpenStack, clouds.yaml; and for Kubevirt, a kubeconfig.`,
		Example: `  atoll credentials setup --platform AWS --from-file ~/.aws/credentials --profile admin
  atoll credentials setup gcp --platform GCP --from-file key.json --cluster us-1
  atoll credentials setup --rotate-after 720h`,
		Args: arguments(0, 1),
	}
	f := &accountFlags{FlagSet: cmd.Flags()}
	f.StringVar(&f.platform, "platform", "", "The cloud: AWS, GCP, Azure, OpenStack, VSphere, Ovirt, Kubevirt, IBMCloud, IBMCloudPowerVS or Nutanix")
	f.StringVar(&f.mode, "mode", "", "Mint, Passthrough, Manual or ShortLived; probed if omitted")
	file := f.String("from-file", "", "A file with the root credentials")
	profile := f.String("profile", "default", "The profile to take from an AWS credentials file")
	f.StringVar(&f.secret, "secret", "", "The root Secret, as NAMESPACE/NAME; --from-file defaults it to kube-system/cloudaccount-NAME")
	f.StringVar(&f.region, "region", "", "The cloud's region")
	f.StringVar(&f.infrastructure, "infrastructure-name", "", "The start of the names that are made in the cloud")
	f.StringToStringVar(&f.endpoints, "endpoint", nil, "API=URL in the place of the cloud's own, for iam, sts, resourceManager, serviceUsage or token")
	f.StringSliceVar(&f.clusters, "cluster", nil, "Serve only these clusters, and not the workspace itself")
	f.StringSliceVar(&f.actions, "allow-action", nil, "Let requests ask only for these actions or permissions, such as s3:Get*")
	f.StringSliceVar(&f.roles, "allow-role", nil, "Let requests ask only for these roles")
	f.DurationVar(&f.rotateAfter, "rotate-after", 0, "Replace minted keys at this age; 0 for never")
	f.BoolVar(&f.manageRoles, "manage-roles", false, "Have the hub make OIDC providers and roles for AWS STS; implies --mode ShortLived")
	timeout := f.Duration("timeout", 2*time.Minute, "How long to wait for the cloud")
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		setup := credentials.Setup{Name: append(args, "default")[0], Edit: f.edit, Timeout: *timeout}
		if *file != "" {
			setup.Root = func(platform credentialsv1.Platform) (map[string][]byte, error) {
				return credentials.ReadRoot(platform, *file, *profile)
			}
		}
		defer ongoing.Start(cmd.ErrOrStderr(), "Waiting for the cloud to accept cloudaccount %s", setup.Name).Stop()
		account, err := setup.Run(cmd.Context(), current)
		if err != nil {
			return err
		}
		return out.report(cmd.OutOrStdout(), account, "cloudaccount %s is ready: %s, in mode %s", account.Name, account.Spec.Platform, account.Status.Mode)
	}
	return cmd
}

// edit sets the fields whose flags were given.
func (f *accountFlags) edit(spec *credentialsv1.CloudAccountSpec) error {
	spec.Platform = cmp.Or(spelled(f.platform, platforms...), spec.Platform)
	if spec.Platform == "" {
		return errors.New("a new account needs --platform, such as AWS, GCP or Azure")
	}
	if f.Changed("manage-roles") {
		if spec.ManageRoles = f.manageRoles; f.manageRoles {
			spec.Mode = credentialsv1.ShortLived
		}
	}
	if f.Changed("mode") {
		spec.Mode = spelled(f.mode, modes...)
	}
	if f.Changed("secret") {
		namespace, name, ok := strings.Cut(f.secret, "/")
		if !ok {
			return fmt.Errorf("--secret %q is not NAMESPACE/NAME, such as kube-system/aws-creds", f.secret)
		}
		spec.SecretRef = &fleetv1.SecretReference{Namespace: namespace, Name: name}
	}
	spec.Region, spec.InfrastructureName = cmp.Or(f.region, spec.Region), cmp.Or(f.infrastructure, spec.InfrastructureName)
	if f.Changed("cluster") {
		spec.Clusters = &fleetv1.ClusterTerms{Names: f.clusters}
	}
	if f.Changed("allow-action") || f.Changed("allow-role") {
		spec.Limits = cmp.Or(spec.Limits, &credentialsv1.Limits{})
	}
	if f.Changed("allow-action") {
		spec.Limits.Actions = f.actions
	}
	if f.Changed("allow-role") {
		spec.Limits.Roles = f.roles
	}
	if f.Changed("rotate-after") {
		if spec.RotateAfter = nil; f.rotateAfter != 0 {
			spec.RotateAfter = &metav1.Duration{Duration: f.rotateAfter}
		}
	}
	e := &spec.Endpoints
	fields := map[string]*credentialsv1.Endpoint{"iam": &e.IAM, "sts": &e.STS, "resourceManager": &e.ResourceManager, "serviceUsage": &e.ServiceUsage, "token": &e.Token}
	for api, address := range f.endpoints {
		if fields[api] == nil {
			return fmt.Errorf("--endpoint takes iam, sts, resourceManager, serviceUsage or token, not %q", api)
		}
		*fields[api] = credentialsv1.Endpoint(address)
	}
	return nil
}

// spelled returns the choice that a text names in any case, or else the text, for the hub to refuse.
func spelled[T ~string](text string, choices ...T) T {
	for _, choice := range choices {
		if strings.EqualFold(text, string(choice)) {
			return choice
		}
	}
	return T(text)
}
