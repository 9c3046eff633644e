package drift

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
)

// isLeft reports whether a field is the member's to set.
func (c *Comparison) isLeft(path fieldpath.Path) bool {
	return c.want.Ignored.Cover(path) || slices.ContainsFunc(c.left, func(root fieldpath.Path) bool { return within(path, root) })
}

// ignoredRoots returns the parts of the manifest that its annotation leaves to the member.
func (c *Comparison) ignoredRoots() []fieldpath.Path {
	var roots []fieldpath.Path
	for _, pattern := range c.want.Ignored {
		for path := range c.want.Fields.All() {
			if root := pattern.Root(path); root != nil && !slices.ContainsFunc(roots, root.Equals) {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// IdlePatterns returns those of the manifest's ignored paths that match no field of the copy.
func (c *Comparison) IdlePatterns() []string {
	var idle []string
	for _, pattern := range c.want.Ignored {
		known := slices.Collect(paths(c.want.Fields))
		for _, field := range c.want.Defaults {
			known = append(known, field.Path)
		}
		for _, other := range c.others {
			known = slices.AppendSeq(known, paths(other.fields))
		}
		if !slices.ContainsFunc(known, func(path fieldpath.Path) bool { return pattern.Root(path) != nil }) {
			idle = append(idle, pattern.Text)
		}
	}
	return idle
}

// filledValues returns the values of a Secret that are empty in the manifest, and that someone on the member has filled.
func (c *Comparison) filledValues() []fieldpath.Path {
	if !c.is("Secret") {
		return nil
	}
	var filled []fieldpath.Path
	sent, _ := c.want.Body["data"].(map[string]any)
	live, _ := c.live.Content["data"].(map[string]any)
	for key, value := range sent {
		path := fieldpath.MakePathOrDie("data", key)
		if isEmpty(value) && !isEmpty(live[key]) && (!c.ours.Has(path) || c.ownedByOthers(fieldpath.MakePathOrDie("stringData", key))) {
			filled = append(filled, path)
		}
	}
	return filled
}

func isEmpty(value any) bool { return value == nil || value == "" }

// leave makes a body change nothing that is left to the member. What the hub still owns there is
// repeated, since a field that its last owner drops is removed.
func (c *Comparison) leave(body map[string]any) {
	if len(c.left) == 0 {
		return
	}
	owned := slices.Collect(paths(c.ours.Leaves()))
	for _, root := range c.left {
		live, exists := manifest.Lookup(c.live.Content, root)
		switch {
		case c.isInNewItem(root):
		case exists && slices.ContainsFunc(owned, func(path fieldpath.Path) bool { return within(path, root) || within(root, path) }):
			manifest.Replace(body, root, runtime.DeepCopyJSONValue(live))
		default:
			manifest.Replace(body, root, nil)
		}
	}
}

// isInNewItem reports whether a path lies in a list's item that the copy does not have yet, and so gets whole.
func (c *Comparison) isInNewItem(path fieldpath.Path) bool {
	for end := len(path) - 1; end > 0; end-- {
		if path[end-1].Key != nil {
			_, exists := manifest.Lookup(c.live.Content, path[:end])
			return !exists
		}
	}
	return false
}
