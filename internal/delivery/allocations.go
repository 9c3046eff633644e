package delivery

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

type allocationKeeper struct{ *admission.Handler }

// NewAllocationKeeper returns the mutation that keeps an allocated node port without an owner. An edit of
// its port's number or protocol makes a new list item, and the editor would own all of that. The hub's
// allocation would then look chosen, and travel.
func NewAllocationKeeper() admission.MutationInterface {
	return allocationKeeper{admission.NewHandler(admission.Update)}
}

func (allocationKeeper) Admit(_ context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	service, isService := request.GetObject().(*core.Service)
	if !isService {
		return nil
	}
	old := request.GetOldObject().(*core.Service)
	owned, err := manifest.Written(old.ManagedFields)
	if err != nil {
		return err
	}
	carried := fieldpath.NewSet()
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 && slices.ContainsFunc(old.Spec.Ports, func(before core.ServicePort) bool {
			return before.NodePort == port.NodePort && !owned.Has(nodePortOf(before))
		}) {
			carried.Insert(nodePortOf(port))
		}
	}
	return disown(service.ManagedFields, carried)
}

func nodePortOf(port core.ServicePort) fieldpath.Path {
	return fieldpath.MakePathOrDie("spec", "ports", fieldpath.KeyByFields("port", int(port.Port), "protocol", string(port.Protocol)), "nodePort")
}

// disown takes fields from the managers that came by them through an update. One that applies has named them.
func disown(entries []metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	for i, entry := range entries {
		managed, err := manifest.Managed(entry)
		if err != nil {
			return err
		}
		if entry.Operation != metav1.ManagedFieldsOperationUpdate || managed.Intersection(fields).Empty() {
			continue
		}
		encoded, err := managed.Difference(fields).ToJSON()
		if err != nil {
			return err
		}
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(encoded))
	}
	return nil
}
