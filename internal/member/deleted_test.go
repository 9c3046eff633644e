package member

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

func TestADeletionIsListedOnlyOnceTheObjectHasGone(t *testing.T) {
	r := reconcile.New(storetest.Open(t), nil)
	objects, key := NewObjects(r, NewTable(r)), ObjectKey{Name: "job"}
	job := func(uid types.UID, version string) *Object {
		object := &Object{}
		object.Name, object.UID, object.ResourceVersion = key.Name, uid, version
		return object
	}
	v, err := newView(objects, key.Query)
	if err != nil {
		t.Fatal(err)
	}
	s := &stream{present: shelf{homes: map[string]map[string]*packed{}}}
	v.taps = map[string]tap{everywhere: {stream: s}}
	objects.views.Set(key.Query, v)
	objects.deleted.Set(key, job("first", "7"))
	for reason, c := range map[string]struct {
		present *Object
		listed  int
	}{
		"its last version is about to be dropped": {job("first", "6"), 0},
		"it is about to be dropped for its label": {job("first", "7"), 0},
		"it has got its label back":               {job("first", "8"), 1},
		"another has its name":                    {job("second", "8"), 1},
		"it has gone":                             {nil, 1},
	} {
		if s.present.remove("", key.Name); c.present != nil {
			s.present.put("", newShapes().pack(c.present))
		}
		if listed := objects.ListDeleted(r.View(t.Context()), key.Query); len(listed) != c.listed {
			t.Errorf("%s: %d deletions are listed, want %d", reason, len(listed), c.listed)
		}
	}
}
