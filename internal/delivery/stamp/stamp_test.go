package stamp_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

func TestAStampCountsOnlyOnTheObjectThatItNames(t *testing.T) {
	owner := stamp.Owner{Hub: "h", Workspace: "w"}
	service := schema.GroupKind{Kind: "Service"}
	stamped := map[string]string{stamp.Annotation: owner.Stamp(service, "shop", "web")}
	applied := []metav1.ManagedFieldsEntry{{Manager: stamp.FieldManager, Operation: metav1.ManagedFieldsOperationApply}}

	tests := map[string]struct {
		kind   schema.GroupKind
		object metav1.ObjectMeta
		want   bool
	}{
		"the copy itself":         {service, metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: owner.Labels(), Annotations: stamped}, true},
		"without its labels":      {service, metav1.ObjectMeta{Namespace: "shop", Name: "web", Annotations: stamped}, true},
		"without its annotation":  {service, metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: owner.Labels(), ManagedFields: applied}, true},
		"inherited labels":        {schema.GroupKind{Kind: "Endpoints"}, metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: owner.Labels()}, false},
		"inherited annotations":   {schema.GroupKind{Kind: "Endpoints"}, metav1.ObjectMeta{Namespace: "shop", Name: "web", Annotations: stamped}, false},
		"cloned to another name":  {service, metav1.ObjectMeta{Namespace: "shop", Name: "web2", Labels: owner.Labels(), Annotations: stamped, ManagedFields: applied}, false},
		"cloned to another place": {service, metav1.ObjectMeta{Namespace: "other", Name: "web", Annotations: stamped}, false},
		"never stamped":           {service, metav1.ObjectMeta{Namespace: "shop", Name: "web", ManagedFields: applied}, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if got := owner.Made(test.kind, &test.object); got != test.want {
				t.Errorf("Made = %v, want %v", got, test.want)
			}
			if (stamp.Owner{Hub: "h", Workspace: "other"}).Made(test.kind, &test.object) {
				t.Error("another workspace takes it for its own")
			}
		})
	}
}
