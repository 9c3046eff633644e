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
	"github.com/atoll-dev/atoll/internal/server/virtual"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/registry"
)

const (
	// keepUnused is how long a handler outlasts its last request.
	keepUnused = time.Minute
	// trial is the same for a definition that has only just come into use. Many are used once, by an
	// install, and a burst of handlers that all stayed would leave the heap fragmented for good.
	trial = 500 * time.Millisecond
)

// Config is what a Server needs.
type Config struct {
	Runtime  *reconcile.Runtime
	Catalog  *catalog.Catalog
	Backends *backend.Backends
	Generic  *genericserver.Config
	// BuiltIn are the definitions that every workspace has.
	BuiltIn []*apiextensionsv1.CustomResourceDefinition
	Convert Converter
	// MetaSchemas describe ObjectMeta and its like, for server-side apply.
	MetaSchemas map[string]*spec.Schema
}

// Server serves the custom resources of all workspaces.
type Server struct {
	config   Config
	registry *registry.Registry
	builtIn  map[string]*apiextensionsv1.CustomResourceDefinition
	inUse    *idle.Cache[revision, use]
	// A handler starts in onTrial, and is in handlers once its definition has been in use for longer.
	onTrial, handlers *idle.Cache[digest, http.Handler]
	watches           *reconcile.Table[*openWatch, struct{}]
}

// revision identifies one version of one workspace's definition, or one schema for all that bind it.
type revision struct {
	name     string
	uid      types.UID
	version  string
	identity string
	deleted  bool
}

// finder returns the custom resource that a request means, and whether there is one.
type finder func(*reconcile.Pass, schema.GroupResource) (catalog.Defined, bool)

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
		registry: registry.New(config.Runtime.Store()),
		builtIn:  map[string]*apiextensionsv1.CustomResourceDefinition{},
		inUse:    idle.New[revision, use](keepUnused, nil),
		onTrial:  idle.New[digest, http.Handler](trial, nil),
		handlers: idle.New[digest, http.Handler](keepUnused, nil),
		watches:  reconcile.NewTable[*openWatch, struct{}](config.Runtime, nil),
	}
	reconcile.Register(config.Runtime, reconcile.Controller[*openWatch]{Name: "watches of custom resources", Run: s.endWhenRedefined, Everywhere: true}, s.watches)
	for _, definition := range config.BuiltIn {
		s.builtIn[definition.Name] = definition
	}
	return s
}

// ServeHTTP serves a request for a resource that no built-in group has.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	info, _ := request.RequestInfoFrom(r.Context())
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	find := s.finderFor(r.Context())
	defined, ok := find(s.config.Runtime.View(r.Context()), resource)
	if !ok {
		http.NotFound(w, r)
		return
	}
	handler, release, err := s.handlerFor(defined, store.WorkspaceFrom(r.Context()))
	if err != nil {
		responsewriters.InternalError(w, r, err)
		return
	}
	defer release()
	if info.Verb == "watch" && defined.Identity != "" {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		watch := &openWatch{served: defined, find: find, end: cancel}
		s.watches.Set(watch, struct{}{})
		defer s.watches.Delete(watch)
		r = r.WithContext(ctx)
	}
	handler.ServeHTTP(w, r)
}

func (s *Server) finderFor(ctx context.Context) finder {
	return func(pass *reconcile.Pass, resource schema.GroupResource) (catalog.Defined, bool) {
		if definition := s.builtIn[resource.String()]; definition != nil {
			return catalog.Defined{Definition: definition}, true
		}
		if scope, scoped := virtual.ScopeFrom(ctx); scoped {
			return scope.Find(pass, resource)
		}
		return s.config.Catalog.Defined(pass, store.WorkspaceFrom(ctx), resource)
	}
}

func (s *Server) handlerFor(defined catalog.Defined, workspace string) (http.Handler, func(), error) {
	definition := defined.Definition
	key := revision{definition.Name, definition.UID, definition.ResourceVersion, defined.Identity, definition.DeletionTimestamp != nil}
	if defined.Schema != "" {
		key.uid = types.UID(defined.Schema)
	}
	// Only a workspace's own definition can name one of its Services.
	if conversion := definition.Spec.Conversion; defined.Identity != catalog.DefinedIdentity || conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter {
		workspace = ""
	}
	used, release, err := s.inUse.Use(key, func() (use, error) {
		content, err := json.Marshal([]any{definition.Spec, definition.Status.AcceptedNames, key.deleted, key.identity, workspace})
		return use{digest: sha256.Sum256(content), since: time.Now()}, err
	})
	if err != nil {
		return nil, nil, err
	}
	release()
	build := func() (http.Handler, error) { return s.build(defined, workspace) }
	if defined.Identity == catalog.DefinedIdentity && time.Since(used.since) < trial {
		return s.onTrial.Use(used.digest, build)
	}
	return s.handlers.Use(used.digest, build)
}
