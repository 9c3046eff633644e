package store

import (
	"slices"
	"strconv"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// EveryNamespace as the namespace of a Default puts the object in each namespace.
const EveryNamespace = "*"

// Default is an object that every workspace starts with. Get, List and Watch see it like any other,
// with a UID and a resourceVersion that are stable. An edit stores it. Deleting it replaces it with a
// fresh one, as a cluster's controllers would. A namespaced default goes when its namespace starts
// to terminate.
//
// A default Namespace must never be deleted: the defaults in it date from the workspace's creation.
type Default struct {
	Resource Resource
	// Object must have its apiVersion and kind set, and must not change afterwards.
	Object Typed
	// Fill, if set, completes a shallow copy of Object for one workspace. It must give the same result each time.
	Fill func(workspace string, object Typed)
}

// overlay holds the defaults by resource, namespace and name.
type overlay map[Resource]map[string]map[string]*Default

func newOverlay(defaults []Default) overlay {
	o := overlay{}
	for _, d := range defaults {
		namespace := d.Object.GetNamespace()
		if o[d.Resource] == nil {
			o[d.Resource] = map[string]map[string]*Default{}
		}
		if o[d.Resource][namespace] == nil {
			o[d.Resource][namespace] = map[string]*Default{}
		}
		o[d.Resource][namespace][d.Object.GetName()] = &d
	}
	return o
}

// template returns the default that has this key, or nil.
func (o overlay) template(resource Resource, key Key) *Default {
	if template := o[resource][key.Namespace][key.Name]; template != nil {
		return template
	}
	return o[resource][EveryNamespace][key.Name]
}

// keys returns the keys that defaults of a resource have in one namespace, or outside of any.
func (o overlay) keys(resource Resource, workspace, namespace string) []Key {
	var keys []Key
	for _, scope := range []string{namespace, EveryNamespace} {
		for name := range o[resource][scope] {
			keys = append(keys, Key{Workspace: workspace, Namespace: namespace, Name: name})
		}
	}
	return keys
}

// HasDefaults reports whether a workspace starts with objects of this resource.
func (s *Store) HasDefaults(resource Resource) bool { return s.cache.overlay[resource] != nil }

// origin is the workspace or namespace that a computed object came with.
type origin struct {
	uid      types.UID
	time     metav1.Time
	revision int64
}

// originOf returns nil if the workspace or the namespace holds no defaults now.
func (c *cache) originOf(workspace, namespace string) *origin {
	anchor := c.anchor(workspace)
	if anchor == nil {
		return nil
	}
	parent, revision := anchor, anchor.created
	if namespace != "" {
		key := Key{Workspace: workspace, Name: namespace}
		if parent = c.get(namespaces, key); parent == nil {
			return nil
		}
		if c.overlay.template(namespaces, key) == nil {
			revision = parent.created
		}
	}
	meta, err := parent.Meta()
	if err != nil || namespace != "" && meta.GetDeletionTimestamp() != nil {
		return nil
	}
	return &origin{uid: meta.GetUID(), time: meta.GetCreationTimestamp(), revision: revision}
}

// computed returns the default that a key would hold if nothing were stored there, or nil.
func (c *cache) computed(resource Resource, key Key) *Object {
	template := c.overlay.template(resource, key)
	if template == nil {
		return nil
	}
	from := c.originOf(key.Workspace, key.Namespace)
	if from == nil {
		return nil
	}
	return from.instantiate(template, resource, key)
}

func (from *origin) instantiate(template *Default, resource Resource, key Key) *Object {
	path := resource.path(key)
	object := shallowCopy(template.Object)
	if template.Fill != nil {
		template.Fill(key.Workspace, object)
	}
	object.SetNamespace(key.Namespace)
	object.SetUID(types.UID(uuid.NewSHA1(uuid.NameSpaceURL, []byte(string(from.uid)+path)).String()))
	object.SetCreationTimestamp(from.time)
	object.SetResourceVersion(strconv.FormatInt(from.revision, 10))
	return &Object{Resource: resource, Key: key, Revision: from.revision, path: path, created: from.revision, computed: object}
}

// computedIn returns the unedited defaults of a resource in a namespace, or in all if it is empty.
// The caller has the stored objects of the same range, in order.
func (c *cache) computedIn(resource Resource, workspace, namespace string, stored []*Object) []*Object {
	scopes := []string{namespace}
	if _, clusterScoped := c.overlay[resource][""]; namespace == "" && !clusterScoped {
		scopes = scopes[:0]
		for _, object := range c.list(namespaces, workspace, "") {
			scopes = append(scopes, object.Key.Name)
		}
	}
	var objects []*Object
	for _, scope := range scopes {
		from := c.originOf(workspace, scope)
		if from == nil {
			continue
		}
		for _, key := range c.overlay.keys(resource, workspace, scope) {
			object := from.instantiate(c.overlay.template(resource, key), resource, key)
			if _, edited := slices.BinarySearchFunc(stored, object, comparePaths); !edited {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// renewed returns the encoding of a default made anew, or nil if the key holds no default now.
func (c *cache) renewed(resource Resource, key Key) ([]byte, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	object := c.computed(resource, key)
	if object == nil {
		return nil, nil
	}
	object.computed.SetUID(types.UID(uuid.NewString()))
	object.computed.SetCreationTimestamp(metav1.Now())
	return object.Value()
}
