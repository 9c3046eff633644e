package override

import (
	"errors"
	"fmt"
	"strings"
)

// Cluster is what an override may know of the cluster that it is applied for.
type Cluster struct {
	Name   string
	Labels map[string]string
}

const labelVariable = "cluster.labels."

// lookup returns the value of a variable.
type lookup func(name string) (string, error)

func (c Cluster) lookup(name string) (string, error) {
	key, isLabel := strings.CutPrefix(name, labelVariable)
	if !isLabel {
		return c.Name, nil
	}
	value, ok := c.Labels[key]
	if !ok {
		return "", fmt.Errorf("the cluster has no label %q for ${%s}", key, name)
	}
	return value, nil
}

// expandText replaces the variables in a string. What they stand for is not expanded again.
func expandText(text string, value lookup) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(literal + "${")
			text = rest
			continue
		}
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return "", errors.New("a ${ is not closed; write $${ for a literal one")
		}
		if name != "cluster.name" && (!strings.HasPrefix(name, labelVariable) || name == labelVariable) {
			return "", fmt.Errorf("${%s} is not ${cluster.name} or ${cluster.labels.KEY}; write $${ for a literal ${", name)
		}
		expanded, err := value(name)
		if err != nil {
			return "", err
		}
		out.WriteString(before + expanded)
		text = after
	}
}

// expand returns a copy of decoded JSON with the variables replaced in all its strings and keys.
func expand(node any, value lookup) (any, error) {
	switch node := node.(type) {
	case string:
		return expandText(node, value)
	case []any:
		items := make([]any, len(node))
		for i, item := range node {
			var err error
			if items[i], err = expand(item, value); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		fields := make(map[string]any, len(node))
		for _, key := range sortedKeys(node) {
			expanded, err := expandText(key, value)
			if err == nil {
				fields[expanded], err = expand(node[key], value)
			}
			if err != nil {
				return nil, err
			}
		}
		return fields, nil
	default:
		return node, nil
	}
}
