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
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/credentials"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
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
	scope, out := s.credentialsScope(cmd), newOutput(cmd)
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
		plan, err := planAll(cmd, current, requests)
		if err != nil {
			return err
		}
		if !out.wantsObjects() {
			for _, step := range plan.Steps {
				printStep(cmd.OutOrStdout(), step)
			}
		}
		err = out.reportView(cmd.OutOrStdout(), "CredentialsPlan", current.Path, &plan, "Changes in the cloud: %d. None was made.", plan.Changes)
		if plan.Problems > 0 {
			return fmt.Errorf("the plan is incomplete; problems: %d", plan.Problems)
		}
		return err
	}
	return cmd
}

// cloudPlan is the steps of several requests, and their totals.
type cloudPlan struct {
	Steps    []requestStep `json:"steps"`
	Changes  int           `json:"changes"`
	Problems int           `json:"problems"`
}

type requestStep struct {
	Namespace   string `json:"namespace"`
	Request     string `json:"request"`
	report.Step `json:",inline"`
}

func planAll(cmd *cobra.Command, current *client.Workspace, requests []requestv1.CredentialsRequest) (all cloudPlan, err error) {
	work := ongoing.Start(cmd.ErrOrStderr(), "Reading the cloud")
	defer work.Stop()
	for i, request := range requests {
		work.Set("Reading the cloud for request %d of %d", i+1, len(requests))
		plan, err := credentials.Plan(cmd.Context(), current, &request)
		if err != nil {
			return all, err
		}
		for _, step := range plan.Steps {
			all.Steps = append(all.Steps, requestStep{request.Namespace, request.Name, step})
			if all.Changes += len(step.Changes); step.Problem != "" {
				all.Problems++
			}
		}
	}
	return all, nil
}

func printStep(w io.Writer, step requestStep) {
	if len(step.Changes) == 0 && step.Note == "" && step.Problem == "" {
		return
	}
	heading := credentials.Describe(report.Identity{Namespace: step.Namespace, Request: step.Request, Cluster: step.Cluster})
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
