// Package members looks into a workspace's members through their proxies, all at once. One that fails
// is named, and holds up no other.
package members

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// DefaultTimeout is how long a member has to answer, unless told otherwise.
const DefaultTimeout = 20 * time.Second

// Scope says where to look.
type Scope struct {
	// Clusters and ClusterSelector narrow the workspace's Clusters unless they are empty.
	Clusters        []string
	ClusterSelector string
	// Namespace is empty for all.
	Namespace string
	// Timeout bounds the wait for each member, but not a stream once it has begun.
	Timeout time.Duration
}

// member is one cluster's API, behind its proxy.
type member struct {
	name      string
	kube      kubernetes.Interface
	discovery discovery.CachedDiscoveryInterface
}

// find returns the members in scope, by name. There is at least one.
func (s Scope) find(ctx context.Context, workspace *client.Workspace) ([]*member, error) {
	names, err := s.names(ctx, workspace)
	if err != nil {
		return nil, err
	}
	var found []*member
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if problems := rest.IsValidPathSegmentName(name); name == "" || len(problems) > 0 {
			return nil, fmt.Errorf("%q is not a cluster's name", name)
		}
		config := rest.CopyConfig(workspace.Config)
		config.Host += fleetv1.ProxyPath(name)
		kube, err := kubernetes.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		// Discovery takes no context.
		config.Timeout = s.Timeout
		kinds, err := discovery.NewDiscoveryClientForConfig(config)
		if err != nil {
			return nil, err
		}
		found = append(found, &member{name: name, kube: kube, discovery: memory.NewMemCacheClient(kinds)})
	}
	return found, nil
}

func (s Scope) names(ctx context.Context, workspace *client.Workspace) (names []string, err error) {
	switch {
	case len(s.Clusters) > 0:
		return s.Clusters, nil
	case s.ClusterSelector != "":
		list, err := workspace.Clusters().List(ctx, metav1.ListOptions{LabelSelector: s.ClusterSelector})
		if err != nil {
			return nil, err
		}
		for _, cluster := range list.Items {
			names = append(names, cluster.Name)
		}
		if len(names) == 0 {
			return nil, fmt.Errorf("no cluster of workspace %s matches %s", workspace.Path, s.ClusterSelector)
		}
		return names, nil
	}
	err = decode(workspace.Kube.Discovery().RESTClient().Get().AbsPath(fleetv1.ClusterNamesPath).Param("namespace", s.Namespace).Do(ctx), &names)
	switch {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; name the clusters with --clusters", err)
	case err == nil && len(names) == 0:
		return nil, fmt.Errorf(`workspace %s has no clusters; "atoll cluster join" adds one`, workspace.Path)
	}
	return names, err
}

func decode(result rest.Result, into any) error {
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

// answers asks the member for its version, since discovery would drop the hub's words for what is wrong.
func (m *member) answers(ctx context.Context) error {
	return m.kube.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error()
}

// unknownKindError means that a member does not serve a kind.
type unknownKindError string

func (e unknownKindError) Error() string {
	return fmt.Sprintf("there is no resource type %q", string(e))
}

// resolve finds a kind as a user writes it for kubectl: pods, po, Pod or deployments.v1.apps.
func (m *member) resolve(kind string) (*meta.RESTMapping, error) {
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(m.discovery), m.discovery, nil)
	full, partial := schema.ParseResourceArg(strings.ToLower(kind))
	found, err := mapper.KindFor(partial.WithVersion(""))
	if meta.IsNoMatchError(err) && full != nil {
		found, err = mapper.KindFor(*full)
	}
	if meta.IsNoMatchError(err) {
		return nil, unknownKindError(kind)
	}
	if err != nil {
		return nil, err
	}
	return mapper.RESTMapping(found.GroupKind(), found.Version)
}

// read begins a request for a kind's objects in a namespace, or in all if it is empty.
func (m *member) read(kind *meta.RESTMapping, namespace string) *rest.Request {
	root := "/apis"
	if kind.Resource.Group == "" {
		root = "/api"
	}
	return m.kube.Discovery().RESTClient().Get().AbsPath(root, kind.Resource.Group, kind.Resource.Version).
		NamespaceIfScoped(namespace, namespace != "" && namespaced(kind)).Resource(kind.Resource.Resource)
}

func namespaced(kind *meta.RESTMapping) bool { return kind.Scope.Name() == meta.RESTScopeNameNamespace }

// isAbsence reports whether the answer is that a member lacks an object or its kind, or the workspace its namespace there.
func isAbsence(err error) bool {
	_, unknown := errors.AsType[unknownKindError](err)
	return unknown || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, fleetv1.CauseOutOfScope)
}

// failure names the member in an error, unless the hub has.
func (m *member) failure(err error, timeout time.Duration) error {
	prefix := "cluster " + m.name + ": "
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%sno answer within %s", prefix, timeout)
	case strings.HasPrefix(err.Error(), prefix):
		return err
	default:
		return fmt.Errorf("%s%w", prefix, err)
	}
}
