// Package restore is the "atoll restore" command.
package restore

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/hub"
	"github.com/atoll-dev/atoll/internal/hub/logs"
)

// NewCommand returns the command that makes a hub's data from a backup.
func NewCommand() *cobra.Command {
	var etcd hub.EtcdOptions
	cmd := &cobra.Command{
		Use:   "restore FILE --data-dir DIR",
		Short: "Make a hub's data from a backup",
		Long: `Check a backup, and write it to a data directory that holds no hub, or to an etcd cluster that holds none.
Then start "atoll serve" with the same flags.

Every cluster is paused afterwards. "atoll diff" shows what delivery would change or prune there, and
"atoll cluster resume" lets it.`,
		Example: "  atoll restore hub.backup --data-dir /var/lib/atoll\n  atoll restore hub.backup --data-dir /var/lib/atoll --etcd-servers https://etcd:2379",
		Args:    cobra.ExactArgs(1),
	}
	dataDir := cmd.Flags().String("data-dir", "", "directory for the hub's certificates and keys, and for its data if etcd is embedded")
	etcd.AddFlags(cmd.Flags())
	_ = cmd.MarkFlagRequired("data-dir")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		logs.Setup(cmd.ErrOrStderr(), logs.Text, false)
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		defer ongoing.Start(cmd.ErrOrStderr(), "Restoring %s", args[0]).Stop()
		header, err := hub.Restore(cmd.Context(), file, *dataDir, etcd)
		if err != nil {
			return err
		}
		cmd.PrintErrln(`Every cluster is paused. Once the hub serves, "atoll diff" shows what would change there, and "atoll cluster resume" lets it.`)
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Restored %d objects as of %s.\n", header.Entries, header.Taken.Format(time.RFC3339))
		return err
	}
	return cmd
}
