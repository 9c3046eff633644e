package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/cli/apis"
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
	cmd.Flags().BoolVar(&c.reject, "reject-claims", false, "Bind without accepting the claims")
	cmd.MarkFlagsMutuallyExclusive("accept-claims", "reject-claims")
	cmd.MarkFlagsMutuallyExclusive("yes", "reject-claims")
	return cmd
}

func (c *apiBind) run(cmd *cobra.Command, args []string) error {
	current, err := c.connect(cmd)
	if err != nil {
		return err
	}
	export := apis.ParseExport(args[0])
	binding, err := apis.Bind(cmd.Context(), current, cmp.Or(c.name, export.Name), export, func(open []apisv1alpha2.ExportedClaim) (apisv1alpha2.ClaimState, error) {
		return c.decide(cmd, export, open)
	})
	if err != nil {
		return err
	}
	return c.output.report(cmd.OutOrStdout(), binding, "apibinding %s serves %s; claims accepted: %s", binding.Name, boundResources(binding), acceptedClaims(binding))
}

func (c *apiBind) decide(cmd *cobra.Command, export apisv1alpha2.ExportReference, open []apisv1alpha2.ExportedClaim) (apisv1alpha2.ClaimState, error) {
	cmd.PrintErrf("The provider of %s asks for these objects in your workspace:\n", export)
	rows := [][]string{{"  RESOURCE", "VERBS", "OBJECTS", ""}}
	for _, claim := range open {
		rows = append(rows, []string{"  " + claim.GroupResource().String(), strings.Join(claim.Verbs, ","), claimedObjects(claim), caution(claim)})
	}
	if err := printTable(cmd.ErrOrStderr(), rows); err != nil {
		return "", err
	}
	accepted, err := c.accept, error(nil)
	if !c.accept && !c.reject {
		if accepted, err = agrees(cmd, "Accept?"); errors.Is(err, io.EOF) {
			err = errors.New("nobody answered; pass --accept-claims or --reject-claims")
		}
	}
	if accepted {
		return apisv1alpha2.ClaimAccepted, err
	}
	return apisv1alpha2.ClaimRejected, err
}

func claimedObjects(claim apisv1alpha2.ExportedClaim) string {
	if claim.DefaultSelector == nil || claim.DefaultSelector.MatchAll {
		return "all"
	}
	return metav1.FormatLabelSelector(&claim.DefaultSelector.LabelSelector)
}

// caution marks the claims from which a provider could get all the rest.
func caution(claim apisv1alpha2.ExportedClaim) string {
	writes := claim.Allows("create") || claim.Allows("update") || claim.Allows("patch")
	switch {
	case claim.GroupResource().String() == "secrets":
		return "(may include the tokens of your service accounts)"
	case writes && (claim.Group == rbacv1.GroupName || claim.Group == apisv1alpha2.GroupVersion.Group):
		return "(lets it give itself any right here)"
	}
	return ""
}
