package cli

import "github.com/spf13/cobra"

func newCredentialsCommand(*session) *cobra.Command {
	return group("credentials", "Manage cloud credentials")
}
