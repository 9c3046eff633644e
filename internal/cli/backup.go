package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/cli-runtime/pkg/printers"

	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/archive"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/ongoing"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

func newBackupCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the whole hub to a file, while it serves",
		Long: `Save every workspace as of one moment, with the hub's certificate authorities and keys. Whoever has the file
can act as the hub, so keep it as safe as the hub itself. "atoll restore" makes a hub from it.`,
		Example: "  atoll backup hub.backup",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			current, err := s.connect(cmd)
			if err == nil {
				current, err = current.At(client.Root)
			}
			if err != nil {
				return err
			}
			return save(cmd, current, archive.BackupPath, archive.Backup, args[0])
		},
	}
	addYes(cmd)
	return cmd
}

func newWorkspaceExportCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export PATH FILE",
		Short: "Save one workspace to a file",
		Long: `Save a workspace as of one moment, without the workspaces inside it. The file holds its Secrets, unencrypted.
"atoll workspace import" makes a new workspace from it, on this hub or another.`,
		Example: "  atoll workspace export root:shop shop.export",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			current, err := s.connect(cmd)
			if err == nil {
				current, err = workspace.Find(cmd.Context(), current, args[0])
			}
			if err != nil {
				return err
			}
			return save(cmd, current, archive.ExportPath, archive.Export, args[1])
		},
	}
	addYes(cmd)
	return cmd
}

// save fetches an archive. The file gets its name only once it is known to be whole.
func save(cmd *cobra.Command, from *client.Workspace, route string, kind archive.Kind, path string) error {
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file; name one to save to", path)
		}
		if err := confirm(cmd, "Replace %s?", path); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	work := ongoing.Start(cmd.ErrOrStderr(), "Saving %s", path)
	defer work.Stop()
	defer os.Remove(file.Name())
	defer file.Close()
	body, err := from.Kube.CoreV1().RESTClient().Get().AbsPath(route).Stream(cmd.Context())
	if err != nil {
		return err
	}
	defer body.Close()
	header, err := archive.Verify(io.TeeReader(body, io.MultiWriter(file, work)), kind)
	if err != nil {
		return fmt.Errorf("saving the hub's answer: %w", err)
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Saved %d objects to %s.\n", header.Entries, path)
	return err
}

func newWorkspaceImportCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH FILE",
		Short: "Make a new workspace from an exported one",
		Long: `Make a workspace, with a new ID, that holds what an exported one held. This is for the hub's administrators.

Its clusters are paused. "atoll diff" shows what delivery would change there, and "atoll cluster resume"
lets it. The new workspace then takes over the old one's copies.`,
		Example: "  atoll workspace import root:shop shop.export",
		Args:    arguments(2, 2),
	}
	kind := cmd.Flags().String("type", "", "Its WorkspaceType, as NAME or PATH:NAME, if not that of the exported one")
	trusted := cmd.Flags().Bool("accept-bindings", false, "Import its APIBindings, which need no provider's permission again")
	timeout := cmd.Flags().Duration("timeout", time.Minute, "How long to wait for the empty workspace")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := os.Open(args[1])
		if err != nil {
			return err
		}
		defer file.Close()
		header, bound, err := readExport(file)
		if err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		if len(bound) > 0 && !*trusted {
			return fmt.Errorf("%s binds %s; an import does not check the right to that, so give --accept-bindings if the workspace should have it",
				args[1], printers.EscapeTerminal(strings.Join(bound, ", ")))
		}
		current, err := s.connect(cmd)
		if err != nil {
			return err
		}
		parent, name, err := workspace.FindParent(cmd.Context(), current, args[0])
		if err != nil {
			return err
		}
		if *kind == "" {
			*kind = header.Type
		}
		defer ongoing.Start(cmd.ErrOrStderr(), "Importing %d objects", header.Entries).Stop()
		if err := importInto(cmd.Context(), parent, name, *kind, file, *timeout); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "workspace %s:%s imported, with %d objects and its clusters paused\n", parent.Path, name, header.Entries)
		return err
	}
	return cmd
}

// readExport checks that an exported workspace is whole, and returns the exports that it binds.
func readExport(file io.Reader) (header archive.Header, bound []string, err error) {
	header, entries, err := archive.Read(file, archive.Export)
	if err != nil {
		return header, nil, err
	}
	for entry, err := range entries {
		if err == nil && strings.HasPrefix(entry.Key, apis.GroupVersion.Group+"/apibindings") {
			var binding apis.APIBinding
			err = utiljson.Unmarshal(entry.Value, &binding)
			bound = append(bound, fmt.Sprint(binding.Spec.Reference.Export))
		}
		if err != nil {
			return header, nil, err
		}
	}
	return header, bound, nil
}

// importInto makes a workspace and fills it, or leaves none.
func importInto(ctx context.Context, parent *client.Workspace, name, kind string, file io.ReadSeeker, timeout time.Duration) error {
	target, err := parent.At(parent.Path + ":" + name)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return err
	}
	created, err := workspace.Create(ctx, parent, name, kind, timeout)
	if err != nil {
		return err
	}
	if err = target.Kube.CoreV1().RESTClient().Post().AbsPath(archive.ImportPath).Body(io.NopCloser(file)).Do(ctx).Error(); err == nil {
		return nil
	}
	if undoErr := workspace.Delete(context.WithoutCancel(ctx), parent, created, timeout); undoErr != nil && !apierrors.IsNotFound(undoErr) {
		return fmt.Errorf("%w; workspace %s may remain, empty or until the hub removes it: %w", err, target.Path, undoErr)
	}
	return fmt.Errorf("%w; workspace %s was removed again", err, target.Path)
}
