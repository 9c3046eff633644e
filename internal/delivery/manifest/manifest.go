// Package manifest turns a workspace's object into the content of its copies.
//
// What the hub added does not travel: its bookkeeping, its allocations (fields that no manager owns)
// and its defaults (fields that defaulting puts back unchanged). So an older member accepts the copy,
// and an upgrade of the hub changes no hash. The work is done once per object, and the Manifest is
// shared by all its copies. Nothing here does I/O.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// Annotations that the copies of some kinds carry beside their stamps.
const (
	// RunAnnotation holds the UID that a Job has in its workspace. A Job is run once for each.
	RunAnnotation = "fleet.atoll.dev/run"
	// PullSecretsAnnotation lists the pull secrets that were sent with a ServiceAccount, to tell them
	// from those that the member added to the same list.
	PullSecretsAnnotation = "fleet.atoll.dev/pull-secrets"
)

// Manifest is the stamped content of an object's copies. It is never changed once made.
type Manifest struct {
	Kind schema.GroupVersionKind
	// Body is what an apply sends.
	Body map[string]any
	// Hash is that of Body, and is also in it, as an annotation.
	Hash string
	// Fields are the leaves that a member records as ours once it has accepted Body.
	Fields *fieldpath.Set
	// Defaults are the values that the object has on the hub, and Body leaves to the member.
	Defaults []Default
	// Ignored are the paths that are left to the member once it has the copy.
	Ignored Patterns
}

// Default is a field that a Manifest does not send, and its value on the hub.
type Default struct {
	Path  fieldpath.Path
	Value any
}

// Annotation returns one annotation of the content.
func (m *Manifest) Annotation(key string) string {
	value, _, _ := unstructured.NestedString(m.Body, "metadata", "annotations", key)
	return value
}

// Labels returns the labels of the content, without the stamp's.
func (m *Manifest) Labels() map[string]string {
	labels, _, _ := unstructured.NestedStringMap(m.Body, "metadata", "labels")
	maps.DeleteFunc(labels, func(key, _ string) bool { return isBookkeeping(key) })
	return labels
}

// Maker makes Manifests. It is safe for concurrent use.
type Maker struct {
	scheme *runtime.Scheme
	// builtIn takes megabytes, which a hub that delivers nothing need not have.
	builtIn func() managedfields.TypeConverter
	deduced managedfields.TypeConverter
}

// NewMaker returns a Maker that knows the defaults and schemas of the built-in kinds.
func NewMaker() *Maker {
	scheme := newDefaultingScheme()
	return &Maker{
		scheme:  scheme,
		builtIn: sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme) }),
		deduced: managedfields.NewDeducedTypeConverter(),
	}
}

// Make returns the content of the copies that owner makes of an object, which it does not change.
// The origin is the cluster ID of the owner's workspace.
func (m *Maker) Make(object *unstructured.Unstructured, owner stamp.Owner, origin string) (*Manifest, error) {
	full, err := strip(object)
	if err != nil {
		return nil, err
	}
	sent := m.withoutDefaults(full)
	defaults, err := m.defaults(full, sent)
	if err != nil {
		return nil, err
	}
	hash, err := addStamp(sent, object, owner, origin)
	if err != nil {
		return nil, err
	}
	fields, err := m.leaves(sent)
	if err != nil {
		return nil, err
	}
	ignored, err := ignoredIn(object)
	if err != nil {
		return nil, err
	}
	return &Manifest{Kind: object.GroupVersionKind(), Body: sent.Object, Hash: hash, Fields: fields, Defaults: defaults, Ignored: ignored}, nil
}

// addStamp stamps the content that was made from source, and returns its hash.
func addStamp(content, source *unstructured.Unstructured, owner stamp.Owner, origin string) (string, error) {
	kind := source.GroupVersionKind().GroupKind()
	labels := owner.Labels()
	maps.Copy(labels, content.GetLabels())
	content.SetLabels(labels)

	annotate(content, stamp.Annotation, owner.Stamp(kind, source.GetNamespace(), source.GetName()))
	annotate(content, stamp.OriginsAnnotation, strings.Join(append(stamp.Origins(kind, source), origin), ","))
	encoded, err := json.Marshal(content.Object)
	if err != nil {
		return "", fmt.Errorf("encode its content: %w", err)
	}
	sum := sha256.Sum256(encoded)
	hash := hex.EncodeToString(sum[:16])
	annotate(content, stamp.HashAnnotation, hash)
	return hash, nil
}

func annotate(object *unstructured.Unstructured, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
}

// leaves returns the fields that server-side apply records for an object.
func (m *Maker) leaves(object *unstructured.Unstructured) (*fieldpath.Set, error) {
	converter := m.deduced
	if m.scheme.Recognizes(object.GroupVersionKind()) {
		converter = m.builtIn()
	}
	typed, err := converter.ObjectToTyped(object)
	if err != nil {
		return nil, fmt.Errorf("server-side apply does not accept it: %w", err)
	}
	fields, err := typed.ToFieldSet()
	if err != nil {
		return nil, fmt.Errorf("server-side apply does not accept it: %w", err)
	}
	return fields.Leaves().Difference(fieldpath.NewSet(
		fieldpath.MakePathOrDie("apiVersion"),
		fieldpath.MakePathOrDie("kind"),
		fieldpath.MakePathOrDie("metadata", "name"),
		fieldpath.MakePathOrDie("metadata", "namespace"),
	)), nil
}
