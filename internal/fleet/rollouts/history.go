package rollouts

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts/snapshot"
)

func (v *visit) history() (report.History, error) {
	record, history := v.record(v.pass, v.key), report.History{Placement: v.name()}
	indexes := map[string]map[string]snapshot.Item{}
	for _, entry := range record.History {
		items, err := v.shelf(v.key).Index(entry.Digest)
		if err != nil {
			return history, fmt.Errorf("reading revision %s: %w", entry.Name, err)
		}
		indexes[entry.Name] = items
	}
	for _, entry := range record.History {
		revision := report.Revision{RevisionEntry: entry, Clusters: record.Clusters[entry.Name]}
		for _, approval := range record.Approvals {
			if approval.Revision == entry.Name {
				revision.Approvals = append(revision.Approvals, approval)
			}
		}
		var err error
		if revision.Changes, err = v.changes(indexes[entry.After], indexes[entry.Name]); err != nil {
			return history, fmt.Errorf("reading revision %s: %w", entry.Name, err)
		}
		history.Revisions = append(history.Revisions, revision)
	}
	return history, nil
}

func (v *visit) changes(before, after map[string]snapshot.Item) (changes []report.ObjectChange, err error) {
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		from, to, change := before[name], after[name], report.ObjectChange{Object: name}
		if id, isObject := idOf(name); isObject {
			change.Object = id.String()
		}
		switch {
		case from.Digest == to.Digest:
			continue
		case before == nil:
			change.Action = "included"
		case from.Digest == "":
			change.Action = "added"
		case to.Digest == "":
			change.Action = "removed"
		default:
			change.Action = "changed"
			if change.Fields, err = v.fields(from, to); err != nil {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// fields returns how an object changed, unless it is a Secret or the user may not read it.
func (v *visit) fields(from, to snapshot.Item) ([]report.FieldChange, error) {
	if to.Secret {
		return nil, nil
	}
	id, _ := idOf(to.Key)
	after, err := v.read(v.key, to)
	if err != nil || v.check("get", schema.GroupResource{Group: id.Group, Resource: after.Resource}, id.Namespace, id.Name) != nil {
		return nil, err
	}
	before, err := v.read(v.key, from)
	return compare(nil, before.Body, after.Body), err
}

// compare returns the fields in which two JSON values differ. Lists of one length are compared by position.
func compare(path *field.Path, from, to any) (changes []report.FieldChange) {
	fromMap, wasMap := from.(map[string]any)
	toMap, isMap := to.(map[string]any)
	fromList, _ := from.([]any)
	toList, _ := to.([]any)
	switch {
	case reflect.DeepEqual(from, to):
	case wasMap && isMap:
		for _, name := range sets.List(sets.KeySet(fromMap).Union(sets.KeySet(toMap))) {
			changes = append(changes, compare(path.Child(name), fromMap[name], toMap[name])...)
		}
	case len(fromList) > 0 && len(fromList) == len(toList):
		for i := range fromList {
			changes = append(changes, compare(path.Index(i), fromList[i], toList[i])...)
		}
	default:
		changes = []report.FieldChange{{Path: path.String(), From: asJSON(from), To: asJSON(to)}}
	}
	return changes
}

func asJSON(value any) string {
	if value == nil {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// It was decoded from JSON.
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
