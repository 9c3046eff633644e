package discovery

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	genericserver "k8s.io/apiserver/pkg/server"
	clientdiscovery "k8s.io/client-go/discovery"
)

// Definitions returns the definitions of the context's workspace, the built-in ones included.
type Definitions func(context.Context) []*definition

// Groups serves /apis, and the paths of the groups and versions that definitions add to it.
type Groups struct {
	definitions Definitions
	serializer  runtime.NegotiatedSerializer
	// builtIn and builtInResources describe the groups that upstream's storage serves, most preferred first.
	builtIn          []metav1.APIGroup
	builtInResources []apidiscoveryv2.APIGroupDiscovery
}

// NewGroups returns the discovery of a server whose groups are all installed.
func NewGroups(server *genericserver.GenericAPIServer, definitions Definitions) (*Groups, error) {
	// Upstream offers what it has collected only as an answer to a request.
	request := httptest.NewRequest(http.MethodGet, "/apis", nil)
	request.Header.Set("Accept", clientdiscovery.AcceptV2)
	answer := httptest.NewRecorder()
	server.AggregatedDiscoveryGroupManager.ServeHTTP(answer, request)
	var list apidiscoveryv2.APIGroupDiscoveryList
	if err := json.Unmarshal(answer.Body.Bytes(), &list); err != nil {
		return nil, fmt.Errorf("reading the built-in discovery: %w", err)
	}
	builtIn, err := server.DiscoveryGroupManager.Groups(request.Context(), request)
	for i := range builtIn {
		builtIn[i].ServerAddressByClientCIDRs = nil
	}
	return &Groups{definitions: definitions, serializer: server.Serializer, builtIn: builtIn, builtInResources: list.Items}, err
}

func (g *Groups) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	served := servedVersions(g.definitions(r.Context()))
	groups := groupsOf(served)
	switch parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/"); len(parts) {
	case 1:
		g.serveRoot(w, r, groups, served)
		return
	case 2:
		if i := slices.IndexFunc(groups, func(group metav1.APIGroup) bool { return group.Name == parts[1] }); i >= 0 {
			discovery.NewAPIGroupHandler(g.serializer, groups[i]).ServeHTTP(w, r)
			return
		}
	case 3:
		if version := (schema.GroupVersion{Group: parts[1], Version: parts[2]}); served[version] != nil {
			list := func() []metav1.APIResource { return resourcesOf(served[version], version.Version) }
			discovery.NewAPIVersionHandler(g.serializer, version, discovery.APIResourceListerFunc(list)).ServeHTTP(w, r)
			return
		}
	}
	http.NotFound(w, r)
}

func (g *Groups) serveRoot(w http.ResponseWriter, r *http.Request, defined []metav1.APIGroup, served map[schema.GroupVersion][]*definition) {
	groups := slices.Concat(g.builtIn, defined)
	legacy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		responsewriters.WriteObjectNegotiated(g.serializer, negotiation.DefaultEndpointRestrictions, schema.GroupVersion{}, w, r, http.StatusOK, &metav1.APIGroupList{Groups: groups}, false)
	})
	all := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		manager, err := g.aggregate(groups, served)
		if err != nil {
			responsewriters.InternalError(w, r, err)
			return
		}
		manager.ServeHTTP(w, r)
	})
	aggregated.WrapAggregatedDiscoveryToHandler(legacy, all, all).ServeHTTP(w, r)
}

func (g *Groups) aggregate(groups []metav1.APIGroup, served map[schema.GroupVersion][]*definition) (http.Handler, error) {
	manager := aggregated.NewResourceManager("apis")
	for _, group := range g.builtInResources {
		for _, version := range group.Versions {
			manager.AddGroupVersion(group.Name, version)
		}
	}
	for version, definitions := range served {
		resources := resourcesOf(definitions, version.Version)
		for i := range resources {
			if resources[i].Version == "" {
				resources[i].Group, resources[i].Version = version.Group, version.Version
			}
		}
		converted, err := endpoints.ConvertGroupVersionIntoToDiscovery(resources)
		if err != nil {
			return nil, err
		}
		manager.AddGroupVersion(version.Group, apidiscoveryv2.APIVersionDiscovery{Version: version.Version, Resources: converted, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent})
	}
	for i, group := range groups {
		for j, version := range group.Versions {
			manager.SetGroupVersionPriority(metav1.GroupVersion{Group: group.Name, Version: version.Version}, len(groups)-i, len(group.Versions)-j)
		}
	}
	return manager, nil
}
