package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/view"
)

func newAPIListCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "Show what this workspace binds, what it exports, and who binds that",
		Example: "  atoll api list\n  atoll api list -o wide    # with identity hashes",
		Args:    arguments(0, 0),
	}
	out := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		bindings, err := current.Bindings().List(cmd.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		exports, err := current.Exports().List(cmd.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		if out.wantsObjects() {
			return out.print(cmd.OutOrStdout(), bothKinds(bindings, exports))
		}
		tables := [][][]string{bindingRows(bindings.Items), exportRows(exports.Items, out.wide()), {{"CONSUMER", "EXPORT", "CLAIMS ACCEPTED", "STATUS"}}}
		for _, export := range exports.Items {
			rows, err := consumerRows(cmd, current, &export)
			if err != nil {
				return err
			}
			tables[2] = append(tables[2], rows...)
		}
		if tables = slices.DeleteFunc(tables, func(rows [][]string) bool { return len(rows) == 1 }); len(tables) == 0 {
			cmd.PrintErrf("Workspace %s binds nothing and exports nothing.\n", current.Path)
		}
		return printTables(cmd.OutOrStdout(), tables)
	}
	return watchable(cmd)
}

func bothKinds(bindings *apisv1alpha2.APIBindingList, exports *apisv1alpha2.APIExportList) *metav1.List {
	all := &metav1.List{}
	for i := range bindings.Items {
		all.Items = append(all.Items, runtime.RawExtension{Object: &bindings.Items[i]})
	}
	for i := range exports.Items {
		all.Items = append(all.Items, runtime.RawExtension{Object: &exports.Items[i]})
	}
	return all
}

func printTables(w io.Writer, tables [][][]string) error {
	for i, rows := range tables {
		if i > 0 {
			_, _ = fmt.Fprintln(w)
		}
		if err := printTable(w, rows); err != nil {
			return err
		}
	}
	return nil
}

func bindingRows(bindings []apisv1alpha2.APIBinding) [][]string {
	rows := [][]string{{"BINDING", "EXPORT", "RESOURCES", "CLAIMS ACCEPTED", "STATUS"}}
	for _, b := range bindings {
		rows = append(rows, []string{b.Name, b.Spec.Reference.Export.String(), orNone(view.BoundResources(&b)), view.AcceptedClaims(&b), view.Standing(b.Status.Conditions, "Bound")})
	}
	return rows
}

func exportRows(exports []apisv1alpha2.APIExport, wide bool) [][]string {
	rows := [][]string{{"EXPORT", "RESOURCES", "STATUS", "IDENTITY"}}
	for _, e := range exports {
		rows = append(rows, []string{e.Name, orNone(view.ExportedResources(&e)), view.Standing(e.Status.Conditions, "Served"), e.Status.IdentityHash})
	}
	if wide {
		return rows
	}
	return firstColumns(rows, 3)
}

func consumerRows(cmd *cobra.Command, current *client.Workspace, export *apisv1alpha2.APIExport) ([][]string, error) {
	consumers, err := current.Consumers(export)
	if err != nil {
		return nil, err
	}
	bindings, err := consumers.Bindings().List(cmd.Context(), metav1.ListOptions{})
	if apierrors.IsForbidden(err) {
		cmd.PrintErrf("To see who binds %s you need the verb \"list\" on apiexports/content.\n", export.Name)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for _, b := range bindings.Items {
		if view.Binds(&b, export) {
			rows = append(rows, []string{b.Annotations[corev1alpha1.PathAnnotation], export.Name, view.AcceptedClaims(&b), view.Standing(b.Status.Conditions, "Bound")})
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return rows, nil
}
