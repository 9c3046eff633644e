package discovery

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/discovery"

	"github.com/atoll-dev/atoll/internal/server/catalog"
)

type definition = apiextensionsv1.CustomResourceDefinition

// servedVersions arranges definitions by the group versions that they serve.
func servedVersions(definitions []*definition) map[schema.GroupVersion][]*definition {
	served := map[schema.GroupVersion][]*definition{}
	for _, d := range definitions {
		for _, v := range d.Spec.Versions {
			if v.Served {
				key := schema.GroupVersion{Group: d.Spec.Group, Version: v.Name}
				served[key] = append(served[key], d)
			}
		}
	}
	return served
}

// resourcesOf lists what some definitions serve in one version.
func resourcesOf(definitions []*definition, versionName string) []metav1.APIResource {
	var resources []metav1.APIResource
	for _, d := range definitions {
		resources = append(resources, mainResource(d))
		for _, v := range d.Spec.Versions {
			if v.Name == versionName && v.Subresources != nil {
				resources = append(resources, subresources(d, v.Subresources)...)
			}
		}
	}
	return resources
}

func mainResource(d *definition) metav1.APIResource {
	names := d.Status.AcceptedNames
	resource := metav1.APIResource{
		Name:         names.Plural,
		SingularName: names.Singular,
		Namespaced:   d.Spec.Scope == apiextensionsv1.NamespaceScoped,
		Kind:         names.Kind,
		Verbs:        metav1.Verbs{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"},
		ShortNames:   names.ShortNames,
		Categories:   names.Categories,
	}
	if d.DeletionTimestamp != nil {
		resource.Verbs = metav1.Verbs{"delete", "deletecollection", "get", "list", "watch"}
	}
	if d.Annotations[catalog.ComputedAnnotation] == "true" {
		resource.Verbs = metav1.Verbs{"get", "list"}
	}
	for _, v := range d.Spec.Versions {
		if v.Storage {
			resource.StorageVersionHash = discovery.StorageVersionHash(d.Spec.Group, v.Name, names.Kind)
		}
	}
	return resource
}

func subresources(d *definition, has *apiextensionsv1.CustomResourceSubresources) []metav1.APIResource {
	var resources []metav1.APIResource
	names, namespaced, verbs := d.Status.AcceptedNames, d.Spec.Scope == apiextensionsv1.NamespaceScoped, metav1.Verbs{"get", "patch", "update"}
	if has.Status != nil {
		resources = append(resources, metav1.APIResource{Name: names.Plural + "/status", Namespaced: namespaced, Kind: names.Kind, Verbs: verbs})
	}
	if has.Scale != nil {
		resources = append(resources, metav1.APIResource{Name: names.Plural + "/scale", Namespaced: namespaced, Group: "autoscaling", Version: "v1", Kind: "Scale", Verbs: verbs})
	}
	return resources
}
