package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/atoll-dev/atoll/internal/cli/kubefed"
)

func newKubeFedCommand(s *session) *cobra.Command {
	return group("kubefed", "Federate more kinds, and move on from KubeFed's manifests", newKubeFedEnableCommand(s), newKubeFedConvertCommand(s))
}

func newKubeFedEnableCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "enable KIND",
		Short: "Serve the federated kinds of a kind, in both generations",
		Long: `Make the type configs that federate a kind of this workspace, whose type must be kubefed.
The federated kinds are served when the command returns.`,
		Example: "  atoll kubefed enable clusterrolebindings\n  atoll kubefed enable statefulset --override-path spec.replicas",
		Args:    arguments(1, 1),
	}
	var options kubefed.EnableOptions
	cmd.Flags().StringVar(&options.Group, "federated-group", "", "The API group of the last release's federated kind, for when its name is taken; no 2018 kinds are then made")
	cmd.Flags().StringVar(&options.OverridePath, "override-path", "", "The field that a 2018 override replaces, such as spec.replicas")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		current, err := s.enter(cmd, nil)
		if err != nil {
			return err
		}
		served, err := kubefed.Enable(cmd.Context(), current, args[0], options)
		for _, kind := range served {
			fmt.Fprintf(cmd.OutOrStdout(), "%s is served\n", kind.GroupResource())
		}
		return err
	}
	return cmd
}

func newKubeFedConvertCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert [-f FILE]...",
		Short: "Print KubeFed's objects as plain manifests and Placements",
		Long: `Print plain manifests and Placements that give the same copies as KubeFed's objects, and list on
standard error what they do not carry. The Placements adopt the copies that are there.

With -f it reads files and needs no server. Otherwise it reads the control plane that the kubeconfig names,
KubeFed's or a workspace, in all namespaces unless -n gives one. It changes nothing there.`,
		Example: "  atoll kubefed convert -R -f federation/ > plain.yaml\n  atoll kubefed convert --context host-cluster > plain.yaml",
		Args:    arguments(0, 0),
	}
	var files resource.FilenameOptions
	cmd.Flags().StringArrayVarP(&files.Filenames, "filename", "f", nil, "A file or a folder of manifests, or - for standard input")
	cmd.Flags().BoolVarP(&files.Recursive, "recursive", "R", false, "Read the folders inside folders too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		objects, err := s.readFederation(cmd, files)
		if err != nil {
			return err
		}
		converted, err := kubefed.Convert(objects, *s.flags.Namespace)
		if err != nil {
			return err
		}
		printer := &printers.YAMLPrinter{}
		for _, object := range converted.Objects {
			if err := printer.PrintObj(object, cmd.OutOrStdout()); err != nil {
				return err
			}
		}
		if len(converted.Notes) > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "Not carried:\n  %s\n", printers.EscapeTerminal(strings.Join(converted.Notes, "\n  ")))
		}
		return nil
	}
	return cmd
}

// readFederation is the one read of a server that need not be a hub.
func (s *session) readFederation(cmd *cobra.Command, files resource.FilenameOptions) ([]*unstructured.Unstructured, error) {
	if len(files.Filenames) > 0 {
		return kubefed.ReadFiles(files)
	}
	if raw, err := s.flags.ToRawKubeConfigLoader().RawConfig(); err == nil && len(raw.Clusters) == 0 {
		return nil, fmt.Errorf("give files with -f, or a control plane with --kubeconfig; see \"%s --help\"", cmd.CommandPath())
	}
	config, err := s.flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return kubefed.ReadServer(cmd.Context(), config, *s.flags.Namespace)
}
