package apis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

// checkStranding refuses schemas under which objects that an export's consumers have stored would be left without
// their provider, could not be read, or would lose fields.
func checkStranding(ctx context.Context, w *client.Workspace, export *apisv1alpha2.APIExport, schemas []*apisv1alpha1.APIResourceSchema) error {
	var losses []string
	for _, served := range export.Status.ServedResources {
		var next *apisv1alpha1.APIResourceSchema
		if i := slices.IndexFunc(schemas, func(s *apisv1alpha1.APIResourceSchema) bool { return resourceOf(s) == served.GroupResource() }); i >= 0 {
			if next = schemas[i]; next.Name == served.Schema.Name {
				continue
			}
		}
		loss, err := lossOf(ctx, w, export, served, next)
		if err != nil {
			return fmt.Errorf("cannot tell whether stored %s would be stranded; --force goes on without knowing: %w", served.GroupResource(), err)
		}
		if loss != "" {
			losses = append(losses, fmt.Sprintf("  %s: %s", served.GroupResource(), loss))
		}
	}
	if len(losses) > 0 {
		return fmt.Errorf("this would strand objects that consumers have stored, so nothing was changed; --force does it all the same\n%s", strings.Join(losses, "\n"))
	}
	return nil
}

// checkReturning refuses a new schema for a resource that the export has served before and does not now. Its consumers
// have kept their objects, which the provider cannot see until it serves them again.
func checkReturning(ctx context.Context, w *client.Workspace, export *apisv1alpha2.APIExport, schemas []*apisv1alpha1.APIResourceSchema, unknown []string) error {
	kept, err := keptSchemas(ctx, w, export)
	if err != nil {
		return fmt.Errorf("cannot tell whether stored objects would be stranded; --force goes on without knowing: %w", err)
	}
	for _, next := range schemas {
		resource := resourceOf(next)
		_, served := apisv1alpha2.FindResource(export.Status.ServedResources, resource)
		if old := kept[resource]; !served && len(old) > 0 && (slices.Contains(unknown, next.Name) || !slices.Contains(old, next.Name)) {
			return fmt.Errorf("cannot tell whether stored %s would be stranded: consumers may have some under schema %s, which is not served now; "+
				"export that again first, or give --force", resource, old[0])
		}
	}
	return nil
}

// keptSchemas returns, by resource, the schemas that an export's consumers may be on.
func keptSchemas(ctx context.Context, w *client.Workspace, export *apisv1alpha2.APIExport) (map[schema.GroupResource][]string, error) {
	kept := map[schema.GroupResource][]string{}
	if export.UID == "" {
		// One that is made again finds its identity, and with that its consumers.
		if _, err := w.Kube.CoreV1().Secrets(apisv1alpha2.IdentityNamespace).Get(ctx, export.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return nil, nil
		}
		schemas, err := w.Schemas().List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, s := range schemas.Items {
			kept[resourceOf(&s)] = append(kept[resourceOf(&s)], s.Name)
		}
		return kept, nil
	}
	consumers, err := w.Consumers(export)
	if err != nil {
		return nil, err
	}
	bindings, err := consumers.Bindings().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, binding := range bindings.Items {
		for _, bound := range binding.Status.BoundResources {
			kept[bound.GroupResource()] = append(kept[bound.GroupResource()], bound.Schema.Name)
		}
	}
	return kept, nil
}

// lossOf says what a resource's objects would suffer under the next schema, which is nil if it is dropped.
func lossOf(ctx context.Context, w *client.Workspace, export *apisv1alpha2.APIExport, served apisv1alpha2.BoundResource, next *apisv1alpha1.APIResourceSchema) (string, error) {
	consumers, err := w.Consumers(export)
	if err != nil {
		return "", err
	}
	bindings, err := consumers.Bindings().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	paths, versions := map[string]string{}, map[string][]string{}
	for _, binding := range bindings.Items {
		if bound, has := apisv1alpha2.FindResource(binding.Status.BoundResources, served.GroupResource()); has && (next == nil || bound.Schema.Name != next.Name) {
			id := binding.Annotations[corev1alpha1.ClusterAnnotation]
			paths[id], versions[id] = binding.Annotations[corev1alpha1.PathAnnotation], bound.StorageVersions
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	readable, err := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(consumers.Kube.Discovery())).ResourcesFor(served.GroupResource().WithVersion(""))
	if err != nil {
		return "", err
	}
	stored := max(0, slices.Index(readable, served.GroupResource().WithVersion(served.StorageVersions[0])))
	objects, err := consumers.Dynamic.Resource(readable[stored]).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	harm, err := harmOf(next)
	if err != nil {
		return "", err
	}
	var first string
	harmed, workspaces := 0, sets.New[string]()
	for _, object := range objects.Items {
		id := object.GetAnnotations()[corev1alpha1.ClusterAnnotation]
		if _, changes := versions[id]; !changes {
			continue
		}
		if why := harm(&object, versions[id]); why != "" {
			if harmed++; first == "" {
				first = fmt.Sprintf("%s in %s %s", strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"), paths[id], why)
			}
			workspaces.Insert(id)
		}
	}
	if harmed <= 1 {
		return first, nil
	}
	return fmt.Sprintf("%s; %d objects in %d workspaces are affected", first, harmed, workspaces.Len()), nil
}

// harmOf returns a function that says what a schema would do to an object, which may be stored in any of some versions.
func harmOf(next *apisv1alpha1.APIResourceSchema) (func(*unstructured.Unstructured, []string) string, error) {
	if next == nil {
		return func(*unstructured.Unstructured, []string) string {
			return "would be left without its provider, since the files do not define it"
		}, nil
	}
	definition, err := next.Definition()
	if err != nil {
		return nil, err
	}
	structures := map[string]*structuralschema.Structural{}
	validators, served := map[string]validation.SchemaValidator{}, false
	for _, version := range definition.Spec.Versions {
		served = served || version.Served
		var internal apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &internal, nil); err != nil {
			return nil, err
		}
		if structures[version.Name], err = structuralschema.NewStructural(&internal); err != nil {
			return nil, err
		}
		if validators[version.Name], _, err = validation.NewSchemaValidator(&internal); err != nil {
			return nil, err
		}
	}
	return func(object *unstructured.Unstructured, storedIn []string) string {
		if i := slices.IndexFunc(storedIn, func(v string) bool { return structures[v] == nil }); i >= 0 {
			return fmt.Sprintf("may be stored in version %s, which is gone; keep that version, with served: false if you like", storedIn[i])
		}
		if !served {
			return "could not be read, since no version would be served"
		}
		if object.GetKind() != definition.Spec.Names.Kind {
			return "is a " + object.GetKind() + ", and the kind would change"
		}
		if (object.GetNamespace() != "") != (definition.Spec.Scope == apiextensionsv1.NamespaceScoped) {
			return "could not be reached, since the scope would change"
		}
		// Other rules spare the values that are there already.
		for _, problem := range validation.ValidateCustomResource(nil, object.Object, validators[object.GroupVersionKind().Version]) {
			if problem.Type == field.ErrorTypeTypeInvalid {
				return "could not be edited, since the type of " + problem.Field + " would change"
			}
		}
		options := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
		if dropped := pruning.PruneWithOptions(object.Object, structures[object.GroupVersionKind().Version], true, options); len(dropped) > 0 {
			return "would lose " + strings.Join(dropped, ", ")
		}
		return ""
	}, nil
}
