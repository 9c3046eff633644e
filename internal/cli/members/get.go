package members

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/workqueue"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/cli/client"
)

const (
	// atOnce is how many members are asked at a time.
	atOnce   = 64
	pageSize = "500"
	asTable  = "application/json;as=Table;v=v1;g=meta.k8s.io"
)

// Query says what to get from each member.
type Query struct {
	Scope
	// Kinds are as a user writes them, and may be categories such as "all".
	Kinds []string
	// Names are those of the objects. Without any, the selectors Labels and Fields apply.
	Names          []string
	Labels, Fields string
	// Whole asks for the objects, instead of the rows that a member prints for them.
	Whole bool
}

// Listing is what the members answered, in the order of their names.
type Listing struct {
	// Objects has what a Whole query found, each with fleetv1.ClusterAnnotation.
	Objects []unstructured.Unstructured
	// Failures name the members that gave no complete answer.
	Failures []error
	// Missing has the kinds and names that no member which answered has.
	Missing []error
	// Asked is the number of members.
	Asked int

	pages []page
}

// answer is what one member has.
type answer struct {
	objects []unstructured.Unstructured
	pages   []page
	// lacks has each KIND and KIND/NAME of the query that it does not have.
	lacks sets.Set[string]
	err   error
}

// Get asks every member in the query's scope.
func Get(ctx context.Context, workspace *client.Workspace, query Query) (*Listing, error) {
	members, err := query.find(ctx, workspace)
	if err != nil {
		return nil, err
	}
	answers := make([]answer, len(members))
	workqueue.ParallelizeUntil(ctx, atOnce, len(members), func(i int) {
		ctx, cancel := context.WithTimeout(ctx, query.Timeout)
		defer cancel()
		answers[i].lacks = sets.New[string]()
		if err := answers[i].fill(ctx, members[i], query); err != nil {
			answers[i].err = members[i].failure(err, query.Timeout)
		}
	})
	return gather(answers, query), ctx.Err()
}

func gather(answers []answer, query Query) *Listing {
	listing := &Listing{Asked: len(answers)}
	var complete []answer
	for _, a := range answers {
		listing.Objects, listing.pages = append(listing.Objects, a.objects...), append(listing.pages, a.pages...)
		if a.err != nil {
			listing.Failures = append(listing.Failures, a.err)
		} else {
			complete = append(complete, a)
		}
	}
	if len(complete) == 0 {
		return listing
	}
	lackedByAll := func(keys ...string) bool {
		return !slices.ContainsFunc(complete, func(a answer) bool { return !a.lacks.HasAny(keys...) })
	}
	for _, kind := range query.Kinds {
		if lackedByAll(kind) {
			listing.Missing = append(listing.Missing, fmt.Errorf("no cluster that answered has a resource type %q", kind))
			continue
		}
		for _, name := range query.Names {
			if lackedByAll(kind, kind+"/"+name) {
				listing.Missing = append(listing.Missing, fmt.Errorf("no cluster that answered has %s/%s", kind, name))
			}
		}
	}
	return listing
}

// fill goes on after a kind that it may not read, and returns the first such error.
func (a *answer) fill(ctx context.Context, m *member, query Query) (failure error) {
	if err := m.answers(ctx); err != nil {
		return err
	}
	for _, written := range query.Kinds {
		for _, kind := range m.expand(written) {
			mapping, err := m.resolve(kind)
			if err == nil {
				err = a.fetch(ctx, m, query, written, mapping)
			}
			if isAbsence(err) {
				a.lacks.Insert(written)
			} else {
				failure = cmp.Or(failure, err)
			}
		}
	}
	return failure
}

// expand returns the kinds in a category, or else the one that was written.
func (m *member) expand(written string) []string {
	resources, isCategory := restmapper.NewDiscoveryCategoryExpander(m.discovery).Expand(written)
	if !isCategory {
		return []string{written}
	}
	var kinds []string
	for _, resource := range resources {
		if !slices.Contains(kinds, resource.String()) {
			kinds = append(kinds, resource.String())
		}
	}
	return kinds
}

func (a *answer) fetch(ctx context.Context, m *member, query Query, written string, kind *meta.RESTMapping) error {
	for _, name := range query.Names {
		if _, err := a.add(ctx, m, query, kind, m.read(kind, query.Namespace).Name(name)); isAbsence(err) {
			a.lacks.Insert(written + "/" + name)
		} else if err != nil {
			return err
		}
	}
	if len(query.Names) > 0 {
		return nil
	}
	err := a.list(ctx, m, query, kind, query.Namespace)
	instead, confined := apierrors.StatusCause(err, fleetv1.CauseOutOfScope)
	if !confined {
		return err
	}
	if !namespaced(kind) {
		return fmt.Errorf("this workspace has only some namespaces there, and may not list %s", kind.Resource.GroupResource())
	}
	for namespace := range strings.FieldsSeq(instead.Message) {
		if err := a.list(ctx, m, query, kind, namespace); err != nil && !isAbsence(err) {
			return err
		}
	}
	return nil
}

func (a *answer) list(ctx context.Context, m *member, query Query, kind *meta.RESTMapping, namespace string) (err error) {
	for next := ""; ; {
		request := m.read(kind, namespace).Param("labelSelector", query.Labels).Param("fieldSelector", query.Fields).Param("limit", pageSize).Param("continue", next)
		if next, err = a.add(ctx, m, query, kind, request); err != nil || next == "" {
			return err
		}
	}
}

// add takes in the object or the page that a request gives, and returns the token of the next page.
func (a *answer) add(ctx context.Context, m *member, query Query, kind *meta.RESTMapping, request *rest.Request) (string, error) {
	if !query.Whole {
		request.SetHeader("Accept", asTable)
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return "", err
	}
	body, _ := result.Raw()
	if !query.Whole {
		found := page{cluster: m.name, kind: kind.GroupVersionKind.GroupKind(), withNamespace: query.Namespace == "" && namespaced(kind)}
		err := json.Unmarshal(body, &found.table)
		a.pages = append(a.pages, found)
		return found.table.Continue, err
	}
	list := &unstructured.UnstructuredList{}
	var err error
	if len(query.Names) > 0 {
		list.Items = make([]unstructured.Unstructured, 1)
		err = list.Items[0].UnmarshalJSON(body)
	} else {
		err = list.UnmarshalJSON(body)
	}
	if err != nil {
		return "", err
	}
	for _, object := range list.Items {
		annotated := metav1.ObjectMeta{Annotations: object.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&annotated, fleetv1.ClusterAnnotation, m.name)
		object.SetAnnotations(annotated.Annotations)
		a.objects = append(a.objects, object)
	}
	return list.GetContinue(), nil
}
