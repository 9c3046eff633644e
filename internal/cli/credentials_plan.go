package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/cli/credentials"
	"github.com/atoll-dev/atoll/internal/credentials/report"
)

func newCredentialsPlanCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [REQUEST... | -f FILE]",
		Short: "Print the changes that requests need in the cloud, and make none",
		Long: `Read the cloud, and print the changes that the workspace's requests need there. With -f, print those
that applying the file would bring. A request's clusters are known only once it has been applied.

It fails if a request would.`,
		Example: "  atoll credentials plan\n  atoll credentials plan -f request.yaml",
	}
	scope := s.credentialsScope(cmd)
	files := cmd.Flags().StringArrayP("filename", "f", nil, "A file or a folder with CredentialsRequests, or - for standard input")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(*files) > 0 && len(names) > 0 {
			return usageError(cmd, errors.New("name requests or pass -f, not both"))
		}
		current, namespace, err := scope()
		if err != nil {
			return err
		}
		var requests []requestv1.CredentialsRequest
		if len(*files) > 0 {
			requests, err = credentials.ReadRequests(*files, cmp.Or(namespace, metav1.NamespaceDefault))
		} else {
			requests, err = credentials.Find(cmd.Context(), current, namespace, names)
		}
		if err != nil {
			return err
		}
		var changes, problems int
		for _, request := range requests {
			plan, err := credentials.Plan(cmd.Context(), current, &request)
			if err != nil {
				return err
			}
			for _, step := range plan.Steps {
				printStep(cmd.OutOrStdout(), request, step)
				if changes += len(step.Changes); step.Problem != "" {
					problems++
				}
			}
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Changes in the cloud: %d. None was made.\n", changes)
		if problems > 0 {
			return fmt.Errorf("the plan is incomplete; problems: %d", problems)
		}
		return nil
	}
	return cmd
}

func printStep(w io.Writer, request requestv1.CredentialsRequest, step report.Step) {
	if len(step.Changes) == 0 && step.Note == "" && step.Problem == "" {
		return
	}
	heading := credentials.Describe(report.Identity{Namespace: request.Namespace, Request: request.Name, Cluster: step.Cluster})
	if step.Account != "" {
		heading += ", in cloudaccount " + step.Account
	}
	fmt.Fprintln(w, heading+":")
	line := func(prefix, text string) {
		if text != "" {
			fmt.Fprintf(w, "  %s%s\n", prefix, printers.EscapeTerminal(text))
		}
	}
	for _, change := range step.Changes {
		line("", change)
	}
	line("note: ", step.Note)
	line("problem: ", step.Problem)
}
