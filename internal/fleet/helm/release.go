// Package helm reads the records that Helm keeps of its releases, one Secret for each revision.
// Nothing here does I/O, and no error repeats a record's content.
package helm

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/atoll-dev/atoll/internal/shape"
)

// What Helm puts on Secrets and on a release's objects.
const (
	SecretType     = "helm.sh/release.v1"
	HookAnnotation = "helm.sh/hook"

	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"

	preInstall, postInstall = "pre-install", "post-install"
)

// maxRecord bounds an unpacked record. Its Secret holds at most a megabyte.
const maxRecord = 64 << 20

// aliasGrowth is how many times its own length a manifest may gain from YAML aliases.
const aliasGrowth = 8

// fromSubchart finds the template of a subchart, which a chart can hold without declaring it.
var fromSubchart = regexp.MustCompile(`(?m)^# Source: [^/\n]+/charts/`)

// Record is one revision of a release.
type Record struct {
	Revision int
	// Installing is set while the first revision is under way, Completed once this one has been deployed, even if
	// another has taken its place, and Removed once its uninstall has begun.
	Installing, Completed, Removed bool
	// Installed is when the release's first revision began.
	Installed time.Time
	// Objects are those of its templates, its hooks and its crds/. One that names no namespace belongs in the
	// release's, if its kind has any.
	Objects []*unstructured.Unstructured
	// PreInstall and PostInstall are those of the hooks, in the order in which Helm runs them.
	PreInstall, PostInstall []*unstructured.Unstructured
	// HasSubcharts is set if the chart has dependencies, whose crds/ no record holds.
	HasSubcharts bool
}

// stored is the part of a record that is read.
type stored struct {
	Version int
	Info    struct {
		Status        string
		FirstDeployed time.Time `json:"first_deployed"`
	}
	Manifest string
	Hooks    []hook
	Chart    struct {
		Metadata struct{ Dependencies []struct{} }
		Files    []struct {
			Name string
			Data []byte
		}
	}
}

type hook struct {
	Name, Manifest string
	Events         []string
	Weight         int
	LastRun        struct{ Phase string } `json:"last_run"`
}

// Current returns the records of a release that can have objects in the workspace: the last that was
// deployed and all later ones, oldest first.
func Current(secrets []*corev1.Secret) []*corev1.Secret {
	revision := func(secret *corev1.Secret) int {
		number, _ := strconv.Atoi(secret.Labels["version"])
		return number
	}
	slices.SortFunc(secrets, func(a, b *corev1.Secret) int { return cmp.Compare(revision(a), revision(b)) })
	for i, secret := range slices.Backward(secrets) {
		if secret.Labels["status"] == "deployed" {
			return secrets[i:]
		}
	}
	return secrets
}

// ReleaseOf returns the name of the release that a Secret is a record of, or "".
func ReleaseOf(secret *corev1.Secret) string {
	if secret.Type != SecretType {
		return ""
	}
	return secret.Labels["name"]
}

// Owns reports whether an object says that a release made it. Hooks and crds/ do not.
func Owns(namespace, name string, object metav1.Object) bool {
	return object.GetAnnotations()[nameAnnotation] == name && object.GetAnnotations()[namespaceAnnotation] == namespace
}

// RunsOnInstall reports whether a hook is one of those that installing its release runs.
func RunsOnInstall(hook metav1.Object) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(hook.GetAnnotations()[HookAnnotation]), ","), func(event string) bool {
		return strings.TrimSpace(event) == preInstall || strings.TrimSpace(event) == postInstall
	})
}

// MayBeFromSubchart reports whether Helm made a definition from some crds/ just before it began a
// release at that time. It waits up to a minute for them.
func MayBeFromSubchart(definition metav1.Object, installed time.Time) bool {
	age := installed.Sub(definition.GetCreationTimestamp().Time)
	return age >= 0 && age <= time.Minute && definition.GetAnnotations()[nameAnnotation] == "" &&
		slices.ContainsFunc(definition.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "helm") })
}

// Read decodes a record.
func Read(secret *corev1.Secret) (Record, error) {
	s, err := unpack(secret.Data["release"])
	if err != nil {
		return Record{}, err
	}
	r := Record{
		Revision: s.Version, Installed: s.Info.FirstDeployed, Installing: s.Info.Status == "pending-install",
		Completed: s.Info.Status == "deployed" || s.Info.Status == "superseded", Removed: strings.HasPrefix(s.Info.Status, "uninstall"),
		HasSubcharts: len(s.Chart.Metadata.Dependencies) > 0 || fromSubchart.MatchString(s.Manifest),
	}
	add := func(text string) []*unstructured.Unstructured {
		objects, failure := parse(text)
		r.Objects, err = append(r.Objects, objects...), cmp.Or(err, failure)
		return objects
	}
	add(s.Manifest)
	for _, file := range s.Chart.Files {
		if strings.HasPrefix(file.Name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(file.Name))) {
			add(string(file.Data))
		}
	}
	slices.SortStableFunc(s.Hooks, func(a, b hook) int { return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name)) })
	for _, h := range s.Hooks {
		objects := add(h.Manifest)
		if r.Completed && r.Revision == 1 && h.LastRun.Phase == "" {
			continue // It was installed with --no-hooks.
		}
		if slices.Contains(h.Events, preInstall) {
			r.PreInstall = append(r.PreInstall, objects...)
		}
		if slices.Contains(h.Events, postInstall) {
			r.PostInstall = append(r.PostInstall, objects...)
		}
	}
	return r, err
}

func unpack(data []byte) (s stored, err error) {
	packed, err := base64.StdEncoding.AppendDecode(nil, data)
	if err != nil {
		return s, errors.New("it is not base64")
	}
	var reader io.Reader = bytes.NewReader(packed)
	if unzipped, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
		reader = io.LimitReader(unzipped, maxRecord)
	}
	if json.NewDecoder(reader).Decode(&s) != nil {
		return s, errors.New("it does not hold a release")
	}
	return s, nil
}

// parse returns the objects in a stream of YAML or JSON, with lists flattened.
func parse(text string) ([]*unstructured.Unstructured, error) {
	if shape.CheckYAML([]byte(text), aliasGrowth*len(text)) != nil {
		return nil, errors.New("one of its manifests is not YAML, is nested too deeply, or repeats too much through aliases")
	}
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var document runtime.RawExtension
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err == nil && len(document.Raw) == 0:
		case err != nil || utiljson.Unmarshal(document.Raw, &object.Object) != nil:
			return nil, errors.New("one of its manifests is not YAML")
		case object.IsList() && strings.HasSuffix(object.GetKind(), "List"):
			_ = object.EachListItem(func(item runtime.Object) error {
				objects = append(objects, item.(*unstructured.Unstructured))
				return nil
			})
		case object.GetName() != "":
			objects = append(objects, object)
		}
	}
}
