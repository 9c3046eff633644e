package sharing

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// provideSlice makes an export's own APIExportEndpointSlice. The garbage collector removes it.
func (s *Sharing) provideSlice(pass *reconcile.Pass, key store.Key) error {
	export, exists := s.exports.Get(pass, key)
	if !exists || export.DeletionTimestamp != nil || metav1.HasAnnotation(export.ObjectMeta, apis.SkipEndpointSliceAnnotation) {
		return nil
	}
	if _, exists := s.slices.Get(pass, key); exists {
		return nil
	}
	_, err := s.slices.Create(pass, key.Workspace, &apisv1alpha1.APIExportEndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Name: key.Name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(export, apis.GroupVersion.WithKind("APIExport"))}},
		Spec:       apisv1alpha1.APIExportEndpointSliceSpec{Export: apis.ExportReference{Name: key.Name}},
	})
	return err
}

func (s *Sharing) reconcileSlice(pass *reconcile.Pass, workspace string, slice *apisv1alpha1.APIExportEndpointSlice) error {
	key := store.Key{Workspace: s.locate(pass, workspace, slice.Spec.Export), Name: slice.Spec.Export.Name}
	var invalid problem
	slice.Status.Endpoints = nil
	if export, exists := s.exports.Get(pass, key); !exists {
		invalid = notFound(slice.Spec.Export)
	} else if s.consumers.Has(pass, offerOf(key.Workspace, export)) {
		slice.Status.Endpoints = []apis.VirtualWorkspace{s.virtualWorkspace(key)}
	}
	setCondition(&slice.Status.Conditions, slice.Generation, apis.APIExportValid, invalid)
	setCondition(&slice.Status.Conditions, slice.Generation, apisv1alpha1.PartitionValid, problem{})
	return nil
}
