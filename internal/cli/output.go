package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/paint"
)

const formats = "wide, json, yaml, name, jsonpath=... or go-template=..."

// output is a command's -o flag. Without it, or with "wide", the command draws its own view; kubectl's
// other formats print API objects.
type output struct {
	flags *genericclioptions.PrintFlags
}

// newOutput adds -o to cmd, and has its value checked before the command does anything.
func newOutput(cmd *cobra.Command) *output {
	o := &output{flags: genericclioptions.NewPrintFlags("")}
	o.flags.AddFlags(cmd)
	cmd.Flags().Lookup("output").Usage = "Output format: " + formats
	for _, rare := range []string{"template", "allow-missing-template-keys", "show-managed-fields"} {
		cmd.Flags().Lookup(rare).Hidden = true
	}
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !o.wantsObjects() {
			return nil
		}
		_, err := o.flags.ToPrinter()
		if genericclioptions.IsNoCompatiblePrinterError(err) {
			return fmt.Errorf("-o takes %s, not %q", formats, *o.flags.OutputFormat)
		}
		return err
	}
	return o
}

// wantsObjects reports whether the user asked for API objects instead of the command's own view.
func (o *output) wantsObjects() bool {
	return *o.flags.OutputFormat != "" && !o.wide()
}

func (o *output) wide() bool {
	return *o.flags.OutputFormat == "wide"
}

// print writes an object or a list in the format that was asked for.
func (o *output) print(w io.Writer, obj runtime.Object) error {
	printer, err := o.flags.ToPrinter()
	if err != nil {
		return err
	}
	printable, err := client.ToUnstructured(obj)
	if err != nil {
		return err
	}
	return printer.PrintObj(printable, w)
}

// report prints obj if objects were asked for, and otherwise a line that says what happened to it.
func (o *output) report(w io.Writer, obj runtime.Object, format string, args ...any) error {
	if o.wantsObjects() {
		return o.print(w, obj)
	}
	_, err := fmt.Fprintf(w, format+"\n", args...)
	return err
}

// printView prints a view that is not an API object in the format that was asked for, which needs a kind and a name.
func (o *output) printView(w io.Writer, kind, name string, view any) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(view)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(fleetv1.SchemeGroupVersion.WithKind(kind))
	object.SetName(name)
	printer, err := o.flags.ToPrinter()
	if err != nil {
		return err
	}
	return printer.PrintObj(object, w)
}

// reportView is report for such a view.
func (o *output) reportView(w io.Writer, kind, name string, view any, format string, args ...any) error {
	if o.wantsObjects() {
		return o.printView(w, kind, name, view)
	}
	_, err := fmt.Fprintf(w, format+"\n", args...)
	return err
}

// coloured has a command that has -o colour its own view, where that goes to a terminal.
func coloured(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if format := cmd.Flag("output").Value.String(); format != "" && format != "wide" || !printers.AllowsColorOutput(cmd.OutOrStdout()) {
			return run(cmd, args)
		}
		painter := &paint.Writer{To: cmd.OutOrStdout()}
		cmd.SetOut(painter)
		return errors.Join(run(cmd, args), painter.Flush())
	}
}

// printTable writes rows in aligned columns, as kubectl does.
func printTable(w io.Writer, rows [][]string) error {
	table := printers.GetNewTabWriter(w)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, printers.EscapeTerminal(strings.Join(row, "\t"))); err != nil {
			return err
		}
	}
	return table.Flush()
}

// firstColumns drops the columns that only "-o wide" shows.
func firstColumns(rows [][]string, count int) [][]string {
	for i := range rows {
		rows[i] = rows[i][:count]
	}
	return rows
}

func age(created metav1.Time) string {
	return duration.HumanDuration(time.Since(created.Time))
}
