package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/atoll-dev/atoll/internal/cli/dryrun"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/cli/status"
	"github.com/atoll-dev/atoll/internal/fleet/report"
)

type diffCommand struct {
	*session
	output          *output
	files           resource.FilenameOptions
	adopt, exitCode bool
}

func newDiffCommand(s *session) *cobra.Command {
	c := &diffCommand{session: s}
	cmd := &cobra.Command{
		Use:   "diff [PLACEMENT]",
		Short: "Show what would change on each cluster",
		Long: `Show what would change on each cluster if the files were applied to the workspace, and every suspension
were ended. Each cluster is asked with a dry run, and nothing is changed. The files may hold placements.

A Secret's values are never shown.`,
		Example: "  atoll diff -f shop/\n  atoll diff shop            # what ending its suspension would do\n  atoll diff shop --adopt",
		Args:    arguments(0, 1),
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&c.files.Filenames, "filename", "f", nil, "Files or folders of manifests, or - for standard input")
	flags.StringVarP(&c.files.Kustomize, "kustomize", "k", "", "A folder with a kustomization")
	flags.BoolVarP(&c.files.Recursive, "recursive", "R", false, "Read the subfolders of -f too")
	flags.BoolVar(&c.adopt, "adopt", false, "Suppose conflictPolicy: Adopt")
	flags.BoolVar(&c.exitCode, "exit-code", false, "Fail if anything would change")
	c.output = newOutput(cmd)
	return cmd
}

func (c *diffCommand) run(cmd *cobra.Command, args []string) error {
	current, err := c.enter(cmd, nil)
	if err != nil {
		return err
	}
	scope, err := (&statusCommand{session: c.session}).scope(args)
	if err != nil {
		return err
	}
	proposal := report.Proposal{Adopt: c.adopt}
	if proposal.Objects, err = c.readFiles(cmd); err != nil {
		return err
	}
	work := ongoing.Start(cmd.ErrOrStderr(), "Asking the clusters")
	diff, err := status.Diff(cmd.Context(), current, scope, proposal)
	work.Stop()
	switch {
	case err != nil:
	case c.output.wantsObjects():
		err = c.output.printView(cmd.OutOrStdout(), "Diff", current.Path, &diff)
	default:
		err = status.DrawDiff(cmd.OutOrStdout(), diff)
	}
	if err != nil {
		return err
	}
	for _, finding := range diff.Findings {
		cmd.PrintErrln(printers.EscapeTerminal(finding.String()))
	}
	switch {
	case slices.ContainsFunc(diff.Findings, func(f report.Finding) bool { return f.Level == report.Trouble && f.Cluster != "" }):
		return errors.New(`some copies could not be compared; "atoll doctor" checks their clusters`)
	case len(diff.Changes) == 0:
		cmd.PrintErrln("Nothing would change on any cluster.")
	case c.exitCode:
		return errors.New("some copies would change")
	}
	return nil
}

// readFiles returns the objects of the files as the workspace would store them.
func (c *diffCommand) readFiles(cmd *cobra.Command) (objects []map[string]any, err error) {
	if len(c.files.Filenames) == 0 && c.files.Kustomize == "" {
		return nil, nil
	}
	namespace, explicit, err := c.namespace()
	if err != nil {
		return nil, err
	}
	var unknown []error
	infos, err := resource.NewBuilder(c.flags).Unstructured().ContinueOnError().NamespaceParam(namespace).DefaultNamespace().
		FilenameParam(explicit, &c.files).Flatten().Do().
		IgnoreErrors(func(err error) bool {
			isMiss := errors.As(err, new(*meta.NoKindMatchError))
			if isMiss {
				unknown = append(unknown, err)
			}
			return isMiss
		}).Infos()
	if err != nil {
		return nil, err
	}
	if len(infos)+len(unknown) == 0 {
		return nil, fmt.Errorf("the files hold no object: %s", cmp.Or(c.files.Kustomize, strings.Join(c.files.Filenames, ", ")))
	}
	for _, info := range infos {
		object, err := dryrun.Apply(info)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", info.Source, err)
		}
		objects = append(objects, object)
	}
	for _, err := range unknown {
		miss, _ := errors.AsType[*meta.NoKindMatchError](err)
		if !slices.ContainsFunc(objects, func(object map[string]any) bool { return definedKind(object) == miss.GroupKind }) {
			// The first line names the file.
			where, _, _ := strings.Cut(err.Error(), "\n")
			return nil, fmt.Errorf("%s; neither the workspace nor the files define it", where)
		}
		cmd.PrintErrln("left out: an object of kind", printers.EscapeTerminal(miss.GroupKind.String()+", which the workspace does not have yet"))
	}
	return objects, nil
}

// definedKind returns the kind that an object defines, if it is a CustomResourceDefinition.
func definedKind(object map[string]any) (kind schema.GroupKind) {
	kind.Group, _, _ = unstructured.NestedString(object, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(object, "spec", "names", "kind")
	return kind
}
