package discovery

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/handler3"

	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/idle"
)

const (
	v2Path = "/openapi/v2"
	v3Path = "/openapi/v3"
	// keepDocuments is how long a document outlasts its last request.
	keepDocuments = 2 * time.Minute
	// keepV2Documents is shorter, because each of these holds the whole API: several megabytes.
	keepV2Documents = 15 * time.Second
)

// OpenAPI serves /openapi/v2 and /openapi/v3.
type OpenAPI struct {
	config *genericserver.Config
	api    func(context.Context) API
	// routes are those of the built-in groups, by their path under /openapi/v3/.
	routes   map[string]*restful.WebService
	staticV2 *idle.Cache[struct{}, *swagger]
	v2, v3   *idle.Cache[string, http.Handler]
}

// NewOpenAPI returns the OpenAPI documents of a server whose groups are all installed.
func NewOpenAPI(server *genericserver.GenericAPIServer, config *genericserver.Config, api func(context.Context) API) *OpenAPI {
	o := &OpenAPI{
		config:   config,
		api:      api,
		routes:   map[string]*restful.WebService{},
		staticV2: idle.New[struct{}, *swagger](keepDocuments, nil),
		v2:       idle.New[string, http.Handler](keepV2Documents, nil),
		v3:       idle.New[string, http.Handler](keepDocuments, nil),
	}
	for _, service := range server.Handler.GoRestfulContainer.RegisteredWebServices() {
		o.routes[strings.Trim(service.RootPath(), "/")] = service
	}
	return o
}

func (o *OpenAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api := o.api(r.Context())
	definitions := api.Definitions
	if r.URL.Path == v2Path {
		serveCached(w, r, o.v2, o.fingerprint(v2Path, definitions), func() (http.Handler, error) { return o.buildV2(definitions) })
		return
	}
	documents := o.v3Documents(definitions)
	if strings.TrimSuffix(r.URL.Path, "/") == v3Path {
		o.serveV3Index(w, documents, api.Remotes)
		return
	}
	path := strings.TrimPrefix(r.URL.Path, v3Path+"/")
	document, ok := documents[path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// Upstream answers a hash other than its own with a redirect, which would leave the workspace.
	r = r.Clone(r.Context())
	r.URL.RawQuery = ""
	serveCached(w, r, o.v3, o.fingerprint(path, document.definitions), func() (http.Handler, error) { return o.buildV3(path, document) })
}

func serveCached(w http.ResponseWriter, r *http.Request, cache *idle.Cache[string, http.Handler], key string, build func() (http.Handler, error)) {
	handler, release, err := cache.Use(key, build)
	if err != nil {
		responsewriters.InternalError(w, r, err)
		return
	}
	defer release()
	handler.ServeHTTP(w, r)
}

// v3Document is what one path under /openapi/v3/ describes: built-in routes, or one version of some definitions.
type v3Document struct {
	routes      *restful.WebService
	version     string
	definitions []*definition
}

func (o *OpenAPI) v3Documents(definitions []*definition) map[string]v3Document {
	documents := map[string]v3Document{}
	for path, routes := range o.routes {
		documents[path] = v3Document{routes: routes}
	}
	for version, serving := range servedVersions(definitions) {
		documents["apis/"+version.String()] = v3Document{version: version.Version, definitions: serving}
	}
	return documents
}

func (o *OpenAPI) serveV3Index(w http.ResponseWriter, documents map[string]v3Document, remotes []catalog.Remote) {
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for path, document := range documents {
		index.Paths[path] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: v3Path + "/" + path + "?hash=" + o.fingerprint(path, document.definitions)}
	}
	for _, remote := range remotes {
		path := "apis/" + remote.String()
		if delete(index.Paths, path); remote.OpenAPI != "" {
			index.Paths[path] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: v3Path + "/" + path + "?hash=" + remote.OpenAPI}
		}
	}
	responsewriters.WriteRawJSON(http.StatusOK, index, w)
}

// fingerprint changes whenever a document would, without building it.
func (o *OpenAPI) fingerprint(path string, definitions []*definition) string {
	content := []byte(o.config.EffectiveVersion.Info().GitVersion + path)
	for _, d := range definitions {
		content = fmt.Appendf(content, "\n%s %d %v", d.UID, d.Generation, d.Status.AcceptedNames)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}
