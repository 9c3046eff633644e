package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

// output is a command's -o flag. Without it, or with "wide", the command draws its own view; kubectl's
// other formats print API objects.
type output struct {
	flags *genericclioptions.PrintFlags
}

// newOutput adds -o to cmd, and has its value checked before the command does anything.
func newOutput(cmd *cobra.Command) *output {
	o := &output{flags: genericclioptions.NewPrintFlags("")}
	o.flags.AddFlags(cmd)
	cmd.Flags().Lookup("output").Usage = "Output format: wide, json, yaml, name, jsonpath=... or go-template=..."
	for _, rare := range []string{"template", "allow-missing-template-keys", "show-managed-fields"} {
		cmd.Flags().Lookup(rare).Hidden = true
	}
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !o.wantsObjects() {
			return nil
		}
		_, err := o.flags.ToPrinter()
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
