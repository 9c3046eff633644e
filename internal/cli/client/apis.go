package client

import (
	"k8s.io/client-go/gentype"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apisv1alpha2 "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
)

// Schemas returns a client for the workspace's APIResourceSchemas.
func (w *Workspace) Schemas() *gentype.ClientWithList[*apisv1alpha1.APIResourceSchema, *apisv1alpha1.APIResourceSchemaList] {
	return Typed[apisv1alpha1.APIResourceSchema, apisv1alpha1.APIResourceSchemaList](w, apisv1alpha1.APIResourceSchemas, "")
}

// Exports returns a client for the workspace's APIExports.
func (w *Workspace) Exports() *gentype.ClientWithList[*apisv1alpha2.APIExport, *apisv1alpha2.APIExportList] {
	return Typed[apisv1alpha2.APIExport, apisv1alpha2.APIExportList](w, apisv1alpha2.APIExports, "")
}

// Bindings returns a client for the workspace's APIBindings.
func (w *Workspace) Bindings() *gentype.ClientWithList[*apisv1alpha2.APIBinding, *apisv1alpha2.APIBindingList] {
	return Typed[apisv1alpha2.APIBinding, apisv1alpha2.APIBindingList](w, apisv1alpha2.APIBindings, "")
}

// Consumers returns the virtual workspace of an export on the same hub, across all that bind it.
func (w *Workspace) Consumers(export *apisv1alpha2.APIExport) (*Workspace, error) {
	service := *w
	service.hubURL += "/services/apiexport/" + export.Annotations[corev1alpha1.ClusterAnnotation] + "/" + export.Name
	return service.At("*")
}
