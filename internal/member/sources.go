package member

import (
	"cmp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// everywhere stands for all homes.
const everywhere = "*"

// home returns the namespace that an object is in, or that it is. It is "" for other cluster-scoped objects.
func (k Kind) home(namespace, name string) string {
	if k.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		return name
	}
	return namespace
}

// sourcesOf returns the watches that answer a query, by the home whose objects each gives. On a member that is
// granted, or lent, they are the same whoever asks and whatever the namespace.
func sourcesOf(query Query, m Member, lent bool) map[string]streamKey {
	key := streamKey{
		connection: m.Connection.Owners(), memberID: m.ID, workspace: query.Cluster.Workspace,
		kind: query.Kind, labels: query.Labels, fields: query.Fields, metadataOnly: query.MetadataOnly,
	}
	if m.Scope.Granted() {
		key.workspace = m.Scope.Lender.Workspace
	} else if !lent {
		key.namespace, key.labels = query.Namespace, strings.Trim(query.Labels+","+query.Own, ",")
	}
	if m.Scope == nil {
		return map[string]streamKey{cmp.Or(query.Namespace, everywhere): key}
	}
	sources := map[string]streamKey{}
	for _, home := range append([]string{""}, m.Scope.Namespaces...) {
		if !m.Scope.Has(home) || query.Namespace != "" && query.Namespace != home || query.ClusterScoped && home != "" {
			continue
		}
		if m.Scope.Limited() {
			key.namespace = home
		}
		sources[home] = key
	}
	return sources
}

// streams runs each watch once, for as long as it has a user.
type streams struct {
	packer *packer

	mu      sync.Mutex
	running map[streamKey]*stream
}

func (all *streams) acquire(key streamKey) (*stream, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.running[key]
	if s == nil {
		var err error
		if s, err = startStream(key, all.packer); err != nil {
			return nil, err
		}
		all.running[key] = s
	}
	s.users++
	return s, nil
}

func (all *streams) release(s *stream) {
	all.mu.Lock()
	s.users--
	unused := s.users == 0
	if unused {
		delete(all.running, s.key)
	}
	all.mu.Unlock()
	if unused {
		s.stop()
	}
}
