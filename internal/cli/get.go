package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/members"
)

// addScopeFlags adds the flags of a command that looks into several members.
func addScopeFlags(cmd *cobra.Command, scope *members.Scope) {
	cmd.Flags().StringSliceVar(&scope.Clusters, "clusters", nil, "Only these clusters, such as eu-1,us-1")
	cmd.Flags().StringVar(&scope.ClusterSelector, "cluster-selector", "", "Only clusters with these labels, such as region=eu")
	cmd.Flags().DurationVar(&scope.Timeout, "timeout", members.DefaultTimeout, "How long to wait for each cluster")
	cmd.MarkFlagsMutuallyExclusive("clusters", "cluster-selector")
}

// completeScope checks those flags, and adds the namespace.
func (s *session) completeScope(scope *members.Scope) (err error) {
	if scope.Timeout <= 0 {
		return errors.New("--timeout must be more than 0")
	}
	scope.Namespace, _, err = s.namespace()
	return err
}

type get struct {
	*session
	output        *output
	query         members.Query
	allNamespaces bool
}

func newGetCommand(s *session) *cobra.Command {
	g := &get{session: s}
	cmd := &cobra.Command{
		Use:   "get KIND[,KIND...] [NAME...]",
		Short: "List objects on all of the workspace's clusters",
		Long: `List what the members have, with a CLUSTER column. Your rights in the workspace decide what you may see.

A member that does not answer is named, the others still print, and the command fails.`,
		Example: "  atoll get pods -n shop --watch\n  atoll get deploy/web -n shop -o wide\n  atoll get nodes --cluster-selector region=eu",
		Args:    arguments(1, math.MaxInt),
		RunE:    g.run,
	}
	addScopeFlags(cmd, &g.query.Scope)
	cmd.Flags().BoolVarP(&g.allNamespaces, "all-namespaces", "A", false, "List in all namespaces")
	cmd.Flags().StringVarP(&g.query.Labels, "selector", "l", "", "Only objects with these labels, such as app=web")
	cmd.Flags().StringVar(&g.query.Fields, "field-selector", "", "Only objects with these fields, such as status.phase!=Running")
	g.output = newOutput(cmd)
	return watchable(cmd)
}

func (g *get) run(cmd *cobra.Command, args []string) error {
	current, err := g.enter(cmd, nil)
	if err != nil {
		return err
	}
	if err := g.complete(args); err != nil {
		return err
	}
	listing, err := members.Get(cmd.Context(), current, g.query)
	if err != nil {
		return err
	}
	if err := g.print(cmd, listing); err != nil {
		return err
	}
	for _, failure := range listing.Failures {
		cmd.PrintErrln(printers.EscapeTerminal(failure.Error()))
	}
	problems := listing.Missing
	if len(listing.Failures) > 0 {
		problems = append(problems, fmt.Errorf("%d of %d clusters gave no complete answer", len(listing.Failures), listing.Asked))
	}
	return errors.Join(problems...)
}

func (g *get) complete(args []string) error {
	q := &g.query
	if err := g.completeScope(&q.Scope); err != nil {
		return err
	}
	kinds, name, slashed := strings.Cut(args[0], "/")
	q.Kinds, q.Names, q.Whole = strings.Split(kinds, ","), args[1:], g.output.wantsObjects()
	if slashed {
		q.Names = append([]string{name}, q.Names...)
	}
	if g.allNamespaces {
		q.Namespace = ""
	}
	_, badLabels := labels.Parse(q.Labels)
	_, badFields := fields.ParseSelector(q.Fields)
	switch {
	case slices.Contains(q.Kinds, "") || slices.ContainsFunc(q.Names, func(name string) bool { return name == "" || strings.Contains(name, "/") }):
		return fmt.Errorf("%q is not KIND, KIND/NAME or KIND NAME..., such as pods or deployment/web", strings.Join(args, " "))
	case len(q.Names) > 0 && (g.allNamespaces || q.Labels != "" || q.Fields != ""):
		return errors.New("a name cannot be combined with a selector or with --all-namespaces")
	case badLabels != nil:
		return fmt.Errorf("--selector: %w", badLabels)
	case badFields != nil:
		return fmt.Errorf("--field-selector: %w", badFields)
	default:
		return nil
	}
}

func (g *get) print(cmd *cobra.Command, listing *members.Listing) error {
	out := cmd.OutOrStdout()
	if *g.output.flags.OutputFormat == "name" {
		for _, object := range listing.Objects {
			fmt.Fprint(out, object.GetAnnotations()[fleetv1.ClusterAnnotation], " ")
			if err := g.output.print(out, &object); err != nil {
				return err
			}
		}
		return nil
	}
	if g.query.Whole {
		return g.output.print(out, &unstructured.UnstructuredList{Items: listing.Objects})
	}
	tables := listing.Tables(g.output.wide())
	for i, rows := range tables {
		if i > 0 {
			fmt.Fprintln(out)
		}
		if err := printTable(out, rows); err != nil {
			return err
		}
	}
	if len(tables)+len(listing.Failures)+len(listing.Missing) == 0 {
		cmd.PrintErrln("No resources found.")
	}
	return nil
}
