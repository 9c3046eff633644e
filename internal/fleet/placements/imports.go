package placements

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/portable"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/selection"
	"github.com/atoll-dev/atoll/internal/server/catalog"
	"github.com/atoll-dev/atoll/internal/store"
)

// definitions returns a member's CustomResourceDefinitions as the workspace should store them. The hub reads
// them with its own token, for a user who may get the Cluster and create definitions.
func (v *view) definitions() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	cluster := v.query.Get(report.NameParameter)
	if err := cmp.Or(v.check(fleetv1.ClusterResource.GroupResource(), "", cluster), v.may("create", catalog.Definitions.GroupResource(), "", "")); err != nil {
		return nil, err
	}
	all, err := v.definitionsOn(cluster)
	if err != nil {
		return nil, err
	}
	terms := strings.FieldsFunc(v.query.Get(report.KindParameter), func(r rune) bool { return r == ',' })
	var names []string
	var found []*apiextensionsv1.CustomResourceDefinition
	for _, definition := range all {
		own := []string{definition.Name, definition.Spec.Group, definition.Spec.Names.Plural, strings.ToLower(definition.Spec.Names.Kind)}
		names = append(names, own...)
		if len(terms) == 0 || slices.ContainsFunc(terms, func(term string) bool { return slices.Contains(own, strings.ToLower(term)) }) {
			found = append(found, portable.Definition(&definition, cluster))
		}
	}
	for _, term := range terms {
		if !slices.Contains(names, strings.ToLower(term)) {
			return nil, notFound(fmt.Sprintf("cluster %s defines no kind or group %q that can be imported%s", cluster, term, selection.Suggest(term, names)))
		}
	}
	return found, nil
}

// definitionsOn returns a member's definitions, without those of groups that every workspace has.
func (v *view) definitionsOn(cluster string) ([]apiextensionsv1.CustomResourceDefinition, error) {
	m, joined := v.members.Get(v.pass, store.Key{Workspace: v.workspace, Name: cluster})
	if !joined {
		return nil, apierrors.NewNotFound(fleetv1.ClusterResource.GroupResource(), cluster)
	}
	if !m.Reachable {
		return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s is unreachable: %s", cluster, cmp.Or(m.Problem, stillConnecting)))
	}
	if !m.Scope.Has("") {
		return nil, apierrors.NewForbidden(fleetv1.ClusterResource.GroupResource(), cluster, errors.New(
			"this workspace has only some namespaces there, so it cannot read the cluster's definitions; apply them from their files, or have the cluster's grant offer them"))
	}
	client, err := dynamic.NewForConfig(m.Connection.Config())
	if err != nil {
		return nil, err
	}
	var list apiextensionsv1.CustomResourceDefinitionList
	listed, err := client.Resource(catalog.Definitions).List(v.pass, metav1.ListOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(listed.UnstructuredContent(), &list)
	}
	if err != nil {
		return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("reading the definitions of cluster %s: %v", cluster, err))
	}
	return slices.DeleteFunc(list.Items, func(d apiextensionsv1.CustomResourceDefinition) bool { return v.catalog.IsBuiltInGroup(d.Spec.Group) }), nil
}
