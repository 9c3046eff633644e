package members

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestColumnsOfDifferentMembersAreMatchedByHeading(t *testing.T) {
	name := metav1.TableColumnDefinition{Name: "Name", Format: "name"}
	pageOf := func(cluster, kind string, columns []metav1.TableColumnDefinition, cells ...any) page {
		row := metav1.TableRow{Cells: cells, Object: runtime.RawExtension{Raw: []byte(`{"metadata": {"namespace": "shop"}}`)}}
		return page{cluster: cluster, kind: schema.GroupKind{Kind: kind}, withNamespace: true, table: metav1.Table{ColumnDefinitions: columns, Rows: []metav1.TableRow{row}}}
	}
	listing := Listing{pages: []page{
		pageOf("eu-1", "Database", []metav1.TableColumnDefinition{name, {Name: "Size"}, {Name: "Node", Priority: 1}}, "a", int64(3), "n1"),
		pageOf("eu-1", "Pod", []metav1.TableColumnDefinition{name, {Name: "Note"}}, "web", "two\nlines"),
		pageOf("us-1", "Database", []metav1.TableColumnDefinition{name, {Name: "Cluster"}, {Name: "Size"}}, "b", "own", nil),
	}}
	want := [][][]string{
		{{"CLUSTER", "NAMESPACE", "NAME", "SIZE", "CLUSTER"}, {"eu-1", "shop", "database/a", "3", "<none>"}, {"us-1", "shop", "database/b", "<none>", "own"}},
		{{"CLUSTER", "NAMESPACE", "NAME", "NOTE"}, {"eu-1", "shop", "pod/web", "two lines"}},
	}
	if diff := cmp.Diff(want, listing.Tables(false)); diff != "" {
		t.Error(diff)
	}
}

func TestAWorkloadsSelectorIsFoundInEachOfItsShapes(t *testing.T) {
	for object, want := range map[string]string{
		`{"spec": {"selector": {"matchLabels": {"app": "web"}}}}`:                            "app=web",
		`{"spec": {"selector": {"matchExpressions": [{"key": "a", "operator": "Exists"}]}}}`: "a",
		`{"spec": {"selector": {"app": "web"}}}`:                                             "app=web",
		`{"spec": {}, "status": {"selector": "app=db"}}`:                                     "app=db",
		`{"spec": {"selector": {}}}`:                                                         "",
		`{"spec": {"schedule": "@daily"}}`:                                                   "",
	} {
		var w workload
		if err := json.Unmarshal([]byte(object), &w); err != nil {
			t.Fatal(err)
		}
		if got := w.selector(); got != want {
			t.Errorf("%s selects %q, want %q", object, got, want)
		}
	}
}
