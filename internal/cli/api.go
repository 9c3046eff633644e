package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/cli/apis"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/view"
)

func newAPICommand(s *session) *cobra.Command {
	return group("api", "Offer APIs to other workspaces, and use theirs", newAPIExportCommand(s), newAPIBindCommand(s), newAPIListCommand(s))
}

type apiExport struct {
	*session
	output      *output
	files       resource.FilenameOptions
	claims      []string
	publication apis.Publication
}

func newAPIExportCommand(s *session) *cobra.Command {
	c := &apiExport{session: s}
	cmd := &cobra.Command{
		Use:   "export NAME -f FILE",
		Short: "Publish the CustomResourceDefinitions in some files as an export",
		Long: `Make a schema of each CustomResourceDefinition in the files, and an export that serves exactly those.
Run it again with new files to change the API for every workspace that binds it.

It refuses a change that would strand objects which those have stored: a resource, a stored version or a
field that is dropped, or another kind, scope or type of a field.`,
		Example: "  atoll api export databases -f config/crds/\n  atoll api export databases -f config/crds/ --claim secrets=get,create,update",
		Args:    arguments(1, 1),
		RunE:    c.run,
	}
	c.output = newOutput(cmd)
	cmd.Flags().StringSliceVarP(&c.files.Filenames, "filename", "f", nil, "File or directory with definitions, or - for standard input")
	cmd.Flags().BoolVarP(&c.files.Recursive, "recursive", "R", false, "Read directories recursively")
	cmd.Flags().StringArrayVar(&c.claims, "claim", nil, "Ask consumers for RESOURCE[.GROUP][@IDENTITY]=VERB,VERB; these replace the export's claims")
	cmd.Flags().BoolVar(&c.publication.Force, "force", false, "Go on even if stored objects would be stranded")
	cmd.Flags().BoolVar(&c.publication.DryRun, "dry-run", false, "Make every check, and change nothing")
	addYes(cmd)
	_ = cmd.MarkFlagRequired("filename")
	return cmd
}

func (c *apiExport) run(cmd *cobra.Command, args []string) error {
	schemas, others, err := apis.ReadSchemas(c.files)
	if err != nil {
		return err
	}
	if len(others) > 0 {
		cmd.PrintErrf("Only definitions are exported, and not %s.\n", abridge(others))
	}
	c.publication.Name, c.publication.Schemas = args[0], schemas
	for _, text := range c.claims {
		claim, err := apis.ParseClaim(text)
		if err != nil {
			return err
		}
		c.publication.Claims = append(c.publication.Claims, claim)
	}
	current, err := c.connect(cmd)
	if err != nil {
		return err
	}
	if c.publication.Force && !c.publication.DryRun {
		if err := confirm(cmd, "Change export %s, even if its consumers lose objects or fields that they have stored?", args[0]); err != nil {
			return err
		}
	}
	defer ongoing.Start(cmd.ErrOrStderr(), "Checking and publishing export %s", args[0]).Stop()
	export, err := apis.Publish(cmd.Context(), current, c.publication)
	if err != nil {
		return err
	}
	if c.publication.DryRun {
		return c.output.report(cmd.OutOrStdout(), export, "export %s would serve %s", export.Name, orNone(view.ExportedResources(export)))
	}
	if claims := meta.FindStatusCondition(export.Status.Conditions, apisv1alpha2.ClaimsResolved); claims != nil && claims.Status != metav1.ConditionTrue {
		cmd.PrintErrf("Warning: %s\n", claims.Message)
	}
	cmd.PrintErrf("Whoever has the verb \"bind\" on it can run: atoll api bind %s:%s\n", current.Path, export.Name)
	return c.output.report(cmd.OutOrStdout(), export, "export %s serves %s", export.Name, orNone(view.ExportedResources(export)))
}

func orNone(names []string) string {
	if len(names) == 0 {
		return "<none>"
	}
	return abridge(names)
}
