package kubefed

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/kubefed/federated"
)

// maxOperations is how many one override of a Placement may have.
const maxOperations = 100

// overridesOf returns those that turn the template's content into each cluster's.
func (c *converter) overridesOf(object federated.Object, replicas *int64) ([]fleetv1.Override, error) {
	base, err := c.contentOf(object, "", replicas)
	if err != nil {
		return nil, err
	}
	clusters := slices.Collect(maps.Keys(object.Values))
	for _, patch := range object.Patches {
		clusters = append(clusters, patch.ClusterName)
	}
	var overrides []fleetv1.Override
	for _, cluster := range slices.Sorted(slices.Values(clusters)) {
		content, err := c.contentOf(object, cluster, replicas)
		if err == nil && content["apiVersion"] != base["apiVersion"] {
			err = errors.New("a Placement cannot override the apiVersion")
		}
		if err != nil {
			return nil, fmt.Errorf("on cluster %s: %w", cluster, err)
		}
		for operations := range slices.Chunk(difference("", base, content), maxOperations) {
			overrides = append(overrides, fleetv1.Override{
				Clusters: fleetv1.ClusterTerms{Names: []string{cluster}}, JSONPatch: operations,
				Target: &fleetv1.ResourceSelector{APIGroup: &object.Type.Target.Group, Kind: object.Type.Target.Kind, Name: object.Name},
			})
		}
	}
	return overrides, nil
}

// contentOf returns a cluster's content as an override sees it: without defaults, and without stamps.
func (c *converter) contentOf(object federated.Object, cluster string, replicas *int64) (map[string]any, error) {
	rendered, err := object.Render(cluster, replicas)
	if err != nil {
		return nil, err
	}
	made, err := c.maker.MakeUnstored(rendered, stamp.Owner{}, "")
	if err != nil {
		return nil, err
	}
	return made.Unstamped(), nil
}

// difference returns the JSON patch that turns one value at a path into another.
func difference(path string, from, to any) (operations []fleetv1.PatchOperation) {
	if reflect.DeepEqual(from, to) {
		return nil
	}
	fromFields, wasObject := from.(map[string]any)
	toFields, isObject := to.(map[string]any)
	fromItems, _ := from.([]any)
	toItems, _ := to.([]any)
	switch {
	case wasObject && isObject:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(fromFields)), maps.Keys(toFields))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			at := path + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
			switch {
			case fromFields[key] == nil && toFields[key] == nil:
			case toFields[key] == nil:
				operations = append(operations, fleetv1.PatchOperation{Op: "remove", Path: literal(at)})
			case fromFields[key] == nil:
				operations = append(operations, setting("add", at, toFields[key]))
			default:
				operations = append(operations, difference(at, fromFields[key], toFields[key])...)
			}
		}
	case len(fromItems) > 0 && len(fromItems) == len(toItems):
		for i := range fromItems {
			operations = append(operations, difference(fmt.Sprint(path, "/", i), fromItems[i], toItems[i])...)
		}
	default:
		operations = append(operations, setting("replace", path, to))
	}
	return operations
}

func setting(op, path string, value any) fleetv1.PatchOperation {
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return fleetv1.PatchOperation{Op: op, Path: literal(path), Value: &apiextensionsv1.JSON{Raw: []byte(literal(string(encoded)))}}
}

// literal keeps a Placement from taking text for a variable.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }
