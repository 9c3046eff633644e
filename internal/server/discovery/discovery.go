// Package discovery describes each workspace's API: discovery, in its aggregated and legacy forms,
// and OpenAPI v2 and v3. Nothing is kept for a workspace. Documents are built when they are asked for,
// and the costly ones are shared between workspaces that have the same definitions.
package discovery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	genericserver "k8s.io/apiserver/pkg/server"
	clientdiscovery "k8s.io/client-go/discovery"

	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// API is what one workspace serves.
type API struct {
	// Definitions include the built-in ones.
	Definitions []*definition
	Remotes     []catalog.Remote
	// Only, unless it is nil, lists the built-in resources that are shown.
	Only []schema.GroupResource
}

// Groups serves /api and /apis, and the paths of the groups and versions under them.
type Groups struct {
	api        func(context.Context) API
	serializer runtime.NegotiatedSerializer
	// builtIn describes the groups that upstream's storage serves, most preferred first.
	builtIn []apidiscoveryv2.APIGroupDiscovery
}

// NewGroups returns the discovery of a server whose groups are all installed.
func NewGroups(server *genericserver.GenericAPIServer, api func(context.Context) API) (*Groups, error) {
	core, coreErr := collected(server.AggregatedLegacyDiscoveryGroupManager)
	named, namedErr := collected(server.AggregatedDiscoveryGroupManager)
	request := httptest.NewRequest(http.MethodGet, "/apis", nil)
	preferred, err := server.DiscoveryGroupManager.Groups(request.Context(), request)
	if err := errors.Join(coreErr, namedErr, err); err != nil {
		return nil, fmt.Errorf("reading the built-in discovery: %w", err)
	}
	g := &Groups{api: api, serializer: server.Serializer, builtIn: core}
	for _, group := range preferred {
		g.builtIn = append(g.builtIn, named[slices.IndexFunc(named, func(d apidiscoveryv2.APIGroupDiscovery) bool { return d.Name == group.Name })])
	}
	return g, nil
}

// collected returns what a manager has, which upstream offers only as an answer to a request.
func collected(manager aggregated.ResourceManager) ([]apidiscoveryv2.APIGroupDiscovery, error) {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("Accept", clientdiscovery.AcceptV2)
	answer := httptest.NewRecorder()
	manager.ServeHTTP(answer, request)
	var list apidiscoveryv2.APIGroupDiscoveryList
	err := json.Unmarshal(answer.Body.Bytes(), &list)
	return list.Items, err
}

func (g *Groups) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api := g.api(r.Context())
	root, rest, _ := strings.Cut(strings.Trim(r.URL.Path, "/"), "/")
	added := addedVersions(api)
	groups := slices.DeleteFunc(only(slices.Concat(g.builtIn, groupsOf(added)), api), func(group apidiscoveryv2.APIGroupDiscovery) bool {
		return (group.Name == "") != (root == "api")
	})
	if rest == "" {
		g.serveRoot(w, r, root, groups)
		return
	}
	if i := slices.IndexFunc(groups, func(group apidiscoveryv2.APIGroupDiscovery) bool { return group.Name == rest }); i >= 0 {
		discovery.NewAPIGroupHandler(g.serializer, legacyGroup(groups[i])).ServeHTTP(w, r)
		return
	}
	version, _ := schema.ParseGroupVersion(rest)
	resources, served := legacyResources(groups, version)
	if i := slices.IndexFunc(added, func(v addedVersion) bool { return v.GroupVersion == version }); i >= 0 && api.Only == nil {
		// These have their storage version hashes, which the aggregated form lacks.
		resources = added[i].resources
	}
	if !served {
		http.NotFound(w, r)
		return
	}
	discovery.NewAPIVersionHandler(g.serializer, version, discovery.APIResourceListerFunc(func() []metav1.APIResource { return resources })).ServeHTTP(w, r)
}

func (g *Groups) serveRoot(w http.ResponseWriter, r *http.Request, root string, groups []apidiscoveryv2.APIGroupDiscovery) {
	legacy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		responsewriters.WriteObjectNegotiated(g.serializer, negotiation.DefaultEndpointRestrictions, schema.GroupVersion{}, w, r, http.StatusOK, legacyRoot(root, groups), false)
	})
	all := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		manager := aggregated.NewResourceManager(root)
		for i, group := range groups {
			for j, version := range group.Versions {
				manager.AddGroupVersion(group.Name, version)
				manager.SetGroupVersionPriority(metav1.GroupVersion{Group: group.Name, Version: version.Version}, len(groups)-i, len(group.Versions)-j)
			}
		}
		manager.ServeHTTP(w, r)
	})
	aggregated.WrapAggregatedDiscoveryToHandler(legacy, all, all).ServeHTTP(w, r)
}
