package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/apis"
	"github.com/atoll-dev/atoll/internal/view"
)

type apiBind struct {
	*session
	output         *output
	name           string
	accept, reject bool
}

func newAPIBindCommand(s *session) *cobra.Command {
	c := &apiBind{session: s}
	cmd := &cobra.Command{
		Use:   "bind PATH:EXPORT",
		Short: "Use another workspace's export here",
		Long: `Bind an export, and wait until this workspace serves its resources.

The provider sees all objects of those resources. If it claims more, the claims are shown, and accepted only
if you say so. Run the command again to answer claims that were added or rejected.`,
		Example: "  atoll api bind root:platform:databases\n  atoll api bind root:platform:databases --accept-claims",
		Args:    arguments(1, 1),
		RunE:    c.run,
	}
	c.output = newOutput(cmd)
	cmd.Flags().StringVar(&c.name, "name", "", "Name of the APIBinding (default: the export's)")
	cmd.Flags().BoolVarP(&c.accept, "accept-claims", "y", false, "Accept the claims without asking")
	cmd.Flags().BoolVar(&c.accept, "yes", false, "The same as --accept-claims")
	cmd.Flags().BoolVar(&c.reject, "reject-claims", false, "Reject the claims, also those that were accepted before")
	cmd.MarkFlagsMutuallyExclusive("accept-claims", "reject-claims")
	cmd.MarkFlagsMutuallyExclusive("yes", "reject-claims")
	return cmd
}

func (c *apiBind) run(cmd *cobra.Command, args []string) error {
	current, err := c.connect(cmd)
	if err != nil {
		return err
	}
	export, err := apis.ParseExport(args[0])
	if err != nil {
		return err
	}
	binding, err := apis.Bind(cmd.Context(), current, cmp.Or(c.name, export.Name), export,
		func(binding *apisv1alpha2.APIBinding, open []apisv1alpha2.ExportedClaim) ([]apisv1alpha2.AcceptablePermissionClaim, error) {
			return c.decide(cmd, binding, open)
		})
	if err != nil {
		return err
	}
	return c.output.report(cmd.OutOrStdout(), binding, "apibinding %s serves %s; claims accepted: %s", binding.Name, orNone(view.BoundResources(binding)), view.AcceptedClaims(binding))
}

func (c *apiBind) decide(cmd *cobra.Command, binding *apisv1alpha2.APIBinding, open []apisv1alpha2.ExportedClaim) ([]apisv1alpha2.AcceptablePermissionClaim, error) {
	var yes, no []apisv1alpha2.AcceptablePermissionClaim
	if c.reject {
		for _, claim := range binding.Status.ExportPermissionClaims {
			no = append(no, claim.Answer(apisv1alpha2.ClaimRejected))
		}
	}
	if c.reject || len(open) == 0 {
		return no, nil
	}
	cmd.PrintErrf("The provider of %s asks for these objects in your workspace:\n", binding.Spec.Reference.Export)
	rows := [][]string{{"  RESOURCE", "VERBS", "OBJECTS", ""}}
	for _, claim := range open {
		answer, widens := apis.Acceptance(binding, claim)
		if yes = append(yes, answer); !widens {
			no = append(no, claim.Answer(apisv1alpha2.ClaimRejected))
		}
		objects := "all"
		if !answer.Selector.MatchAll {
			objects = metav1.FormatLabelSelector(&answer.Selector.LabelSelector)
		}
		rows = append(rows, []string{"  " + claim.GroupResource().String(), strings.Join(claim.Verbs, ","), objects, caution(claim)})
	}
	if err := printTable(cmd.ErrOrStderr(), rows); err != nil || c.accept {
		return yes, err
	}
	switch accepted, err := agrees(cmd, "Accept?"); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("nobody answered; pass --accept-claims or --reject-claims")
	case accepted:
		return yes, nil
	default:
		return no, err
	}
}

// caution marks the claims that give more than they seem to.
func caution(claim apisv1alpha2.ExportedClaim) string {
	writes := claim.Allows("create") || claim.Allows("update") || claim.Allows("patch")
	switch resource := claim.GroupResource().String(); {
	case resource == "secrets":
		return "(may include the tokens of your service accounts)"
	case writes && (claim.Group == rbacv1.GroupName || claim.Group == apisv1alpha2.GroupVersion.Group):
		return "(lets it give itself any right here)"
	case writes && claim.Group == admissionv1.GroupName:
		return "(lets it see and change every write here)"
	case writes && claim.Group == fleetv1.GroupName:
		return "(lets it send your objects to clusters of its choice)"
	case claim.Allows("delete") && (resource == "namespaces" || claim.Resource == "workspaces"):
		return "(lets it delete all that those hold)"
	}
	return ""
}
