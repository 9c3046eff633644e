package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/cli/status"
)

const skipped = "skipped: the workspace has its own"

func newImportCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import-crds NAME [KIND|CRD|GROUP]...",
		Short: "Bring a cluster's CustomResourceDefinitions into the workspace",
		Long: `Bring a cluster's CustomResourceDefinitions into the workspace, so that objects of kinds which only members
have can be applied and placed. Without kinds, it brings all. An imported definition is never delivered.
Run it again to bring them up to date.`,
		Example: "  atoll cluster import-crds eu-1 ServiceMonitor\n  atoll cluster import-crds eu-1 gateway.networking.k8s.io",
		Args:    arguments(1, 1000),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "Tell what would be imported, and change nothing")
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		work := ongoing.Start(cmd.ErrOrStderr(), "Reading the definitions of cluster %s", args[0])
		defer work.Stop()
		found, err := status.Definitions(cmd.Context(), current, args[0], args[1:])
		if err != nil {
			return err
		}
		if len(found) == 0 {
			cmd.PrintErrf("Cluster %s has no CustomResourceDefinition to import.\n", args[0])
		}
		api := current.Dynamic.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
		var failures []error
		imported := &unstructured.UnstructuredList{}
		for i, content := range found {
			definition := &unstructured.Unstructured{Object: content}
			work.Set("Importing %d of %d", i+1, len(found))
			if outcome, err := importDefinition(cmd.Context(), api, definition, *dryRun); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", definition.GetName(), err))
			} else if !out.wantsObjects() {
				fmt.Fprintln(cmd.OutOrStdout(), definition.GetName(), outcome)
			} else if outcome != skipped {
				imported.Items = append(imported.Items, *definition)
			}
		}
		if out.wantsObjects() {
			failures = append(failures, out.print(cmd.OutOrStdout(), imported))
		}
		return errors.Join(failures...)
	}
	return cmd
}

// importDefinition stores a definition, unless the workspace has its own of that name, and says what it did.
func importDefinition(ctx context.Context, api dynamic.ResourceInterface, definition *unstructured.Unstructured, dryRun bool) (string, error) {
	var dry []string
	outcome := "imported"
	if dryRun {
		dry, outcome = []string{metav1.DryRunAll}, "would be imported"
	}
	existing, err := api.Get(ctx, definition.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = api.Create(ctx, definition, metav1.CreateOptions{DryRun: dry})
	case err != nil:
	case existing.GetAnnotations()[fleetv1.ImportedAnnotation] == "":
		return skipped, nil
	default:
		definition.SetResourceVersion(existing.GetResourceVersion())
		_, err = api.Update(ctx, definition, metav1.UpdateOptions{DryRun: dry})
	}
	if err != nil || dryRun {
		return outcome, err
	}
	return outcome, awaitEstablished(ctx, api, definition.GetName())
}

func awaitEstablished(ctx context.Context, api dynamic.ResourceInterface, name string) error {
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		definition, err := api.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		conditions, _, _ := unstructured.NestedSlice(definition.Object, "status", "conditions")
		is := func(kind, value string) int {
			return slices.IndexFunc(conditions, func(item any) bool {
				condition, _ := item.(map[string]any)
				return condition["type"] == kind && condition["status"] == value
			})
		}
		if i := is("NamesAccepted", "False"); i >= 0 {
			return false, fmt.Errorf("its names are taken in this workspace: %v", conditions[i].(map[string]any)["message"])
		}
		return is("Established", "True") >= 0, nil
	})
}
