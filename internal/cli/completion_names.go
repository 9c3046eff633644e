package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/restmapper"

	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	tenancyv1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
	"github.com/atoll-dev/atoll/internal/cli/workspace"
)

// listable is a resource whose names can be completed.
type listable struct {
	schema.GroupVersionResource
	namespaced bool
}

var (
	clusters          = listable{fleetv1.ClusterResource, false}
	placements        = listable{fleetv1.PlacementResource, true}
	clusterPlacements = listable{fleetv1.ClusterPlacementResource, false}
	exports           = listable{apisv1alpha2.APIExports, false}
	requests          = listable{requestv1.RequestResource, true}
	cloudAccounts     = listable{credentialsv1.AccountResource, false}
	namespaces        = listable{corev1.SchemeGroupVersion.WithResource("namespaces"), false}
	workspaces        = listable{tenancyv1.Workspaces, false}
	workspaceTypes    = listable{tenancyv1.WorkspaceTypes, false}
)

// names returns those of a resource's objects, each after a prefix, in the namespace that the user chose or else in all.
func (s *session) names(cmd *cobra.Command, in *client.Workspace, resource listable, prefix string) (names []string, err error) {
	var namespace string
	if resource.namespaced {
		if namespace, err = s.chosenNamespace(); err != nil {
			return nil, err
		}
	}
	api, err := metadata.NewForConfig(in.Config)
	if err != nil {
		return nil, err
	}
	list, err := api.Resource(resource.GroupVersionResource).Namespace(namespace).List(cmd.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		names = append(names, prefix+item.Name)
	}
	return names, nil
}

func (s *session) namesOf(resource listable) completer {
	return func(cmd *cobra.Command, _ string) ([]string, error) {
		current, err := s.connect(cmd)
		if err != nil {
			return nil, err
		}
		return s.names(cmd, current, resource, "")
	}
}

func (s *session) placementNames(cmd *cobra.Command, typed string) ([]string, error) {
	current, err := s.connect(cmd)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(typed, "clusterplacement/") {
		return s.names(cmd, current, clusterPlacements, "clusterplacement/")
	}
	some, err := s.names(cmd, current, placements, "")
	others, otherErr := s.names(cmd, current, clusterPlacements, "")
	return append(some, others...), errors.Join(err, otherErr)
}

// typeNames are those of the current workspace and of the root, where a type is looked for last.
func (s *session) typeNames(cmd *cobra.Command, _ string) ([]string, error) {
	current, err := s.connect(cmd)
	if err != nil {
		return nil, err
	}
	root, err := current.At(client.Root)
	if err != nil {
		return nil, err
	}
	own, err := s.names(cmd, current, workspaceTypes, "")
	common, commonErr := s.names(cmd, root, workspaceTypes, "")
	return append(own, common...), errors.Join(err, commonErr)
}

// typedWorkspace returns the workspace in which the last name of a path lies, and the path up to that name.
func (s *session) typedWorkspace(cmd *cobra.Command, typed string) (*client.Workspace, string, error) {
	current, err := s.connect(cmd)
	if err != nil {
		return nil, "", err
	}
	prefix := typed[:strings.LastIndex(typed, ":")+1]
	if prefix == "" {
		return current, "", nil
	}
	parent, err := workspace.Find(cmd.Context(), current, cmp.Or(strings.TrimSuffix(prefix, ":"), client.Root))
	return parent, prefix, err
}

func (s *session) workspacePaths(cmd *cobra.Command, typed string) ([]string, error) {
	parent, prefix, err := s.typedWorkspace(cmd, typed)
	if err != nil {
		return nil, err
	}
	if prefix == ":" {
		return []string{":" + client.Root}, nil
	}
	paths, err := s.names(cmd, parent, workspaces, prefix)
	if prefix == "" {
		paths = append(paths, client.Root)
	}
	return paths, err
}

func (s *session) exportPaths(cmd *cobra.Command, typed string) ([]string, error) {
	if !strings.Contains(typed, ":") {
		return []string{client.Root + ":"}, nil
	}
	parent, prefix, err := s.typedWorkspace(cmd, typed)
	if err != nil {
		return nil, err
	}
	found, err := s.names(cmd, parent, exports, prefix)
	children, childErr := s.names(cmd, parent, workspaces, prefix)
	for _, child := range children {
		found = append(found, child+":")
	}
	return found, errors.Join(err, childErr)
}

func (s *session) kinds(cmd *cobra.Command, typed string) (plurals []string, err error) {
	if strings.Contains(typed, "/") {
		return s.objects(cmd, typed)
	}
	current, err := s.connect(cmd)
	if err != nil {
		return nil, err
	}
	// A group that does not answer leaves the others.
	lists, err := current.Kube.Discovery().ServerPreferredResources()
	for _, list := range lists {
		for _, resource := range list.APIResources {
			plurals = append(plurals, resource.Name)
		}
	}
	return plurals, err
}

// namesOfKind completes the NAME of KIND NAME.
func (s *session) namesOfKind(kind string) completer {
	return func(cmd *cobra.Command, _ string) ([]string, error) {
		names, err := s.objects(cmd, kind+"/")
		for i := range names {
			names[i] = strings.TrimPrefix(names[i], kind+"/")
		}
		return names, err
	}
}

// objects completes KIND/NAME: first the kind, and then the name.
func (s *session) objects(cmd *cobra.Command, typed string) ([]string, error) {
	kind, _, slashed := strings.Cut(typed, "/")
	if !slashed {
		plurals, err := s.kinds(cmd, typed)
		for i := range plurals {
			plurals[i] += "/"
		}
		return plurals, err
	}
	current, err := s.connect(cmd)
	if err != nil {
		return nil, err
	}
	discovery := memory.NewMemCacheClient(current.Kube.Discovery())
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(discovery), discovery, nil)
	found, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	if err != nil {
		return nil, err
	}
	mapping, err := mapper.RESTMapping(found.GroupKind(), found.Version)
	if err != nil {
		return nil, err
	}
	return s.names(cmd, current, listable{mapping.Resource, mapping.Scope.Name() == meta.RESTScopeNameNamespace}, kind+"/")
}
