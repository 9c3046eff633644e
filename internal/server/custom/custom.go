// Package custom serves custom resources with upstream's handler, one instance for each distinct
// definition. An instance is built on first use, shared by all workspaces that have an equal
// definition, and dropped when idle. It holds no objects and no goroutine.
package custom

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/backend"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/server/idle"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	// keepUnused is how long a handler outlasts its last request.
	keepUnused = time.Minute
	// trial is the same for a definition that has only just come into use. Many are used once, by an
	// install, and a burst of handlers that all stayed would leave the heap fragmented for good.
	trial = 500 * time.Millisecond
	// watchGrace lets a watch deliver the last events under a definition that has changed.
	watchGrace = time.Second
)

// Config is what a Server needs.
type Config struct {
	Runtime  *reconcile.Runtime
	Catalog  *catalog.Catalog
	Backends *backend.Backends
	Generic  *genericserver.Config
	// BuiltIn are the definitions that every workspace has.
	BuiltIn []*apiextensionsv1.CustomResourceDefinition
	// MetaSchemas describe ObjectMeta and its like, for server-side apply.
	MetaSchemas map[string]*spec.Schema
}

// Server serves the custom resources of all workspaces.
type Server struct {
	config  Config
	builtIn map[string]*apiextensionsv1.CustomResourceDefinition
	inUse   *idle.Cache[revision, use]
	// A handler starts in onTrial, and is in handlers once its definition has been in use for longer.
	onTrial, handlers *idle.Cache[digest, http.Handler]
}

// revision identifies one version of one workspace's definition.
type revision struct {
	name    string
	uid     types.UID
	version string
}

// use is what is kept of a revision between requests.
type use struct {
	digest digest
	since  time.Time
}

// digest is equal for definitions that one handler can serve.
type digest [sha256.Size]byte

// New returns a server of custom resources.
func New(config Config) *Server {
	s := &Server{
		config:   config,
		builtIn:  map[string]*apiextensionsv1.CustomResourceDefinition{},
		inUse:    idle.New[revision, use](keepUnused, nil),
		onTrial:  idle.New[digest, http.Handler](trial, nil),
		handlers: idle.New[digest, http.Handler](keepUnused, nil),
	}
	for _, definition := range config.BuiltIn {
		s.builtIn[definition.Name] = definition
	}
	return s
}

// ServeHTTP serves a request for a resource that no built-in group has.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, _ := request.RequestInfoFrom(r.Context())
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	workspace := store.WorkspaceFrom(r.Context())
	definition, identity := s.builtIn[resource.String()], ""
	if definition == nil {
		var defined bool
		if definition, defined = s.config.Catalog.Definition(s.config.Runtime.View(r.Context()), workspace, resource); !defined {
			http.NotFound(w, r)
			return
		}
		identity = catalog.DefinedIdentity
	}
	handler, release, err := s.handlerFor(definition, identity, workspace)
	if err != nil {
		responsewriters.InternalError(w, r, err)
		return
	}
	defer release()
	if info.Verb == "watch" && identity != "" {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		go s.endWhenRedefined(ctx, cancel, workspace, definition)
		r = r.WithContext(ctx)
	}
	handler.ServeHTTP(w, r)
}

func (s *Server) handlerFor(definition *apiextensionsv1.CustomResourceDefinition, identity, workspace string) (http.Handler, func(), error) {
	if conversion := definition.Spec.Conversion; conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter {
		workspace = ""
	}
	used, release, err := s.inUse.Use(revision{definition.Name, definition.UID, definition.ResourceVersion}, func() (use, error) {
		content, err := json.Marshal([]any{definition.Spec, definition.Status.AcceptedNames, definition.DeletionTimestamp != nil, identity, workspace})
		return use{digest: sha256.Sum256(content), since: time.Now()}, err
	})
	if err != nil {
		return nil, nil, err
	}
	release()
	build := func() (http.Handler, error) { return s.build(definition, identity, workspace) }
	if identity != "" && time.Since(used.since) < trial {
		return s.onTrial.Use(used.digest, build)
	}
	return s.handlers.Use(used.digest, build)
}

// endWhenRedefined ends a watch once its definition is changed or gone, so that the client watches
// again under the new one.
func (s *Server) endWhenRedefined(ctx context.Context, end context.CancelFunc, workspace string, watched *apiextensionsv1.CustomResourceDefinition) {
	st := s.config.Runtime.Store()
	cursor := st.Follow(store.ResourceOf(catalog.Definitions.GroupResource()), workspace, st.Revision())
	defer cursor.Close()
	resource := schema.GroupResource{Group: watched.Spec.Group, Resource: watched.Spec.Names.Plural}
	for {
		current, defined := s.config.Catalog.Definition(s.config.Runtime.View(ctx), workspace, resource)
		// Deleting a definition raises its generation, but its objects have yet to go.
		if !defined || current.UID != watched.UID || current.Generation != watched.Generation && current.DeletionTimestamp == nil {
			time.AfterFunc(watchGrace, end)
			return
		}
		select {
		case <-cursor.Changed():
		case <-ctx.Done():
			return
		}
	}
}
