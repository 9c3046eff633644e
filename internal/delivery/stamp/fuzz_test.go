package stamp

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func FuzzAStampCountsOnOneObjectAlone(f *testing.F) {
	f.Add("h/w/Deployment.apps/shop/web", "web")
	f.Add("h/w/Deployment.apps/shop/web", "web-5d8")
	f.Add("h/w/x/Deployment.apps/shop/web", "web")
	f.Add("", "")
	f.Fuzz(func(t *testing.T, text, name string) {
		kind := schema.GroupKind{Group: "apps", Kind: "Deployment"}
		object := &metav1.ObjectMeta{Namespace: "shop", Name: name, Annotations: map[string]string{Annotation: text}}
		ours := Owner{Hub: "h", Workspace: "w"}
		if ours.Made(kind, object) != (text == "h/w/Deployment.apps/shop/"+name) {
			t.Errorf("%q on %q is ours: %t", text, name, ours.Made(kind, object))
		}
		_, counts := Read(kind, object)
		if _, countsOnChild := Read(schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}, object); counts && countsOnChild {
			t.Errorf("%q counts on two kinds", text)
		}
	})
}
