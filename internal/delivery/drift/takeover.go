package drift

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

// An apply removes only what its manager owned before. So to be rid of a field, the hub first takes it
// over, by writing it into its own managedFields entry, and then applies without it.

// Obstacles returns the fields that are known to block an apply, or to survive one that should undo them.
func (c *Comparison) Obstacles() *fieldpath.Set {
	obstacles := c.obsoleteStrategy()
	if c.Outdated() {
		// What the copy lacks may be new, so nothing can be said to stand in its place.
		return obstacles
	}
	// An item that is gone from a list may have been renamed, which leaves it there under another key.
	var lists []fieldpath.Path
	for path := range paths(c.lost()) {
		for i, element := range path {
			if _, exists := manifest.Lookup(c.live.Content, path[:i+1]); element.Key != nil && !exists {
				lists = append(lists, path[:i])
				break
			}
		}
	}
	return obstacles.Union(c.additionsWhere(func(path fieldpath.Path) bool {
		return slices.ContainsFunc(lists, func(list fieldpath.Path) bool {
			if len(path) == len(list) || !within(path, list) {
				return false
			}
			_, sent := manifest.Lookup(c.want.Body, path[:len(list)+1])
			return !sent
		})
	}))
}

// obsoleteStrategy returns the rolling update's defaults, once the strategy is one that forbids them.
func (c *Comparison) obsoleteStrategy() *fieldpath.Set {
	obsolete := fieldpath.NewSet()
	if c.want.Kind.Group != "apps" {
		return obsolete
	}
	for _, strategy := range []string{"strategy", "updateStrategy"} {
		kind, _ := manifest.Lookup(c.want.Body, fieldpath.MakePathOrDie("spec", strategy, "type"))
		path := fieldpath.MakePathOrDie("spec", strategy, "rollingUpdate")
		_, sent := manifest.Lookup(c.want.Body, path)
		live, _ := manifest.Lookup(c.live.Content, path)
		if settings, ok := live.(map[string]any); ok && !sent && (kind == "Recreate" || kind == "OnDelete") {
			obsolete.Insert(path)
			for name := range settings {
				obsolete.Insert(fieldpath.MakePathOrDie("spec", strategy, "rollingUpdate", name))
			}
		}
	}
	return obsolete
}

var subscript = regexp.MustCompile(`\[[^]]*\]`)

// Blockers returns the fields that others added beside those for which the member refused an apply.
func (c *Comparison) Blockers(causes []metav1.StatusCause) *fieldpath.Set {
	var parents []string
	for _, cause := range causes {
		names := strings.Split(subscript.ReplaceAllString(cause.Field, ""), ".")
		// The siblings of a field directly under spec are the whole object.
		if len(names) > 2 && !strings.Contains(cause.Message, "immutable") {
			parents = append(parents, strings.Join(names[:len(names)-1], ".")+".")
		}
	}
	return c.additionsWhere(func(path fieldpath.Path) bool {
		names := fieldNames(path) + "."
		return slices.ContainsFunc(parents, func(parent string) bool { return strings.HasPrefix(names, parent) })
	})
}

// additionsWhere returns the matching fields that others own and the hub does not send.
func (c *Comparison) additionsWhere(matches func(fieldpath.Path) bool) *fieldpath.Set {
	found := fieldpath.NewSet()
	for _, other := range c.others {
		for path := range paths(other.fields) {
			if _, sent := manifest.Lookup(c.want.Body, path); !other.routine() && !sent && !c.isLeft(path) && matches(path) {
				found.Insert(path)
			}
		}
	}
	return found
}

// TakeOver returns the copy's managedFields with these fields moved into the hub's entry.
func (c *Comparison) TakeOver(fields *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	ours := metav1.ManagedFieldsEntry{
		Manager:    stamp.FieldManager,
		Operation:  metav1.ManagedFieldsOperationApply,
		APIVersion: c.want.Kind.GroupVersion().String(),
		FieldsType: "FieldsV1",
	}
	if err := encode(&ours, c.ours.Union(fields)); err != nil {
		return nil, err
	}
	entries := []metav1.ManagedFieldsEntry{ours}
	for _, entry := range c.live.ManagedFields {
		owned, err := manifest.Managed(entry)
		if err != nil {
			return nil, fmt.Errorf("read the copy's managedFields: %w", err)
		}
		kept := owned.Difference(fields)
		if stamp.Applied(entry) || kept.Empty() {
			continue
		}
		if err := encode(&entry, kept); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func encode(entry *metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	encoded, err := fields.ToJSON()
	if err != nil {
		return fmt.Errorf("encode managedFields: %w", err)
	}
	entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return nil
}
