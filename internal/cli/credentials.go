package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/credentials"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/credentials/report"
	"github.com/atoll-dev/atoll/internal/view"
)

func newCredentialsCommand(s *session) *cobra.Command {
	return group("credentials", "Give workloads cloud credentials",
		newCredentialsSetupCommand(s),
		newCredentialsListCommand(s),
		newCredentialsRotateCommand(s),
		newCredentialsPlanCommand(s),
	)
}

// credentialsScope adds -A to a command, and returns the way to its workspace and its namespace, which is
// empty for all.
func (s *session) credentialsScope(cmd *cobra.Command) func() (*client.Workspace, string, error) {
	all := cmd.Flags().BoolP("all-namespaces", "A", false, "Cover the whole workspace, whatever namespace the context names")
	return func() (*client.Workspace, string, error) {
		current, err := s.enter(cmd, nil)
		if err != nil || *all {
			return current, "", err
		}
		namespace, err := s.chosenNamespace()
		return current, namespace, err
	}
}

func newCredentialsListCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List each request's credentials, in the workspace and on each cluster",
		Long: `List each CredentialsRequest's credentials, in the workspace and on each cluster that gets its own.

It covers the whole workspace, unless -n or the context names a namespace.`,
		Example: "  atoll credentials list\n  atoll credentials list -n shop -o wide --watch",
		Args:    arguments(0, 0),
	}
	scope, out := s.credentialsScope(cmd), newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		current, namespace, err := scope()
		if err != nil {
			return err
		}
		if out.wantsObjects() {
			list, err := credentials.Requests(current, namespace).List(cmd.Context(), metav1.ListOptions{})
			if err != nil {
				return err
			}
			return out.print(cmd.OutOrStdout(), list)
		}
		identities, err := credentials.List(cmd.Context(), current, namespace)
		if err != nil {
			return err
		}
		if len(identities) == 0 {
			cmd.PrintErrf("No CredentialsRequests found in %s.\n", cmp.Or(namespace, current.Path))
			return nil
		}
		if err := printTable(cmd.OutOrStdout(), identityRows(identities, out.wide())); err != nil {
			return err
		}
		for _, i := range identities {
			if trouble := view.IdentityTrouble(i); trouble != "" && (i.State != report.Ignored || out.wide()) {
				cmd.PrintErrf("%s: %s\n", credentials.Describe(i), printers.EscapeTerminal(trouble))
			}
		}
		return nil
	}
	return watchable(cmd)
}

func identityRows(identities []report.Identity, wide bool) [][]string {
	const none = "<none>"
	rows := [][]string{{"NAMESPACE", "REQUEST", "CLUSTER", "STATUS", "ACCOUNT", "MODE", "KEY AGE", "SECRET", "IDENTITY"}}
	for _, i := range identities {
		state, keyAge := view.IdentityState(i), none
		if !i.KeyCreated.IsZero() {
			keyAge = age(metav1.NewTime(i.KeyCreated))
		}
		rows = append(rows, []string{
			i.Namespace, i.Request, cmp.Or(i.Cluster, "<workspace>"), state, cmp.Or(i.Account, none), cmp.Or(string(i.Mode), none), keyAge, i.Secret, cmp.Or(i.Name, none),
		})
	}
	if !wide {
		return firstColumns(rows, 7)
	}
	return rows
}

func newCredentialsRotateCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate (REQUEST... | --all)",
		Short: "Replace a request's minted keys, with no gap",
		Long: `Replace a request's minted keys, in the workspace and on every cluster. Each old key is deleted only
after the new one has been seen wherever it is used.`,
		Example: "  atoll credentials rotate uploads -n shop --wait\n  atoll credentials rotate --all",
	}
	scope, out := s.credentialsScope(cmd), newOutput(cmd)
	addYes(cmd)
	all := cmd.Flags().Bool("all", false, "Rotate every request that has minted keys")
	waits := cmd.Flags().Bool("wait", false, "Wait until the old keys are deleted")
	timeout := cmd.Flags().Duration("timeout", 2*time.Minute, "How long --wait waits before it fails")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if *all == (len(names) > 0) {
			return usageError(cmd, errors.New("name the requests, or pass --all"))
		}
		current, namespace, err := scope()
		if err != nil {
			return err
		}
		found, err := credentials.Find(cmd.Context(), current, namespace, names)
		if err != nil {
			return err
		}
		identities, err := credentials.List(cmd.Context(), current, namespace)
		if err != nil {
			return err
		}
		var requests []requestv1.CredentialsRequest
		for _, request := range found {
			if len(credentials.Keyed(identities, request)) > 0 {
				requests = append(requests, request)
			} else if !*all {
				return fmt.Errorf(`credentialsrequest %s/%s has no minted key to rotate; "atoll credentials list" shows its mode`, request.Namespace, request.Name)
			}
		}
		if len(requests) == 0 {
			cmd.PrintErrf("No request in %s has a minted key.\n", cmp.Or(namespace, current.Path))
		} else if err := confirm(cmd, "Replace %d minted keys, and delete the old ones from the cloud?", len(credentials.Keyed(identities, requests...))); err != nil {
			return err
		}
		defer ongoing.Start(cmd.ErrOrStderr(), "Waiting for the new keys to arrive and the old ones to go").Stop()
		for _, request := range requests {
			if err := credentials.Rotate(cmd.Context(), current, request); err != nil {
				return err
			}
		}
		outcome := "is being rotated"
		if *waits {
			if err := credentials.AwaitRotation(cmd.Context(), current, namespace, requests, *timeout); err != nil {
				return err
			}
			outcome = "rotated"
		}
		if out.wantsObjects() {
			return out.print(cmd.OutOrStdout(), &requestv1.CredentialsRequestList{Items: requests})
		}
		for _, request := range requests {
			fmt.Fprintf(cmd.OutOrStdout(), "credentialsrequest %s/%s %s\n", request.Namespace, request.Name, outcome)
		}
		return nil
	}
	return cmd
}
