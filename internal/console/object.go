package console

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

const (
	yamlLinesPerPage = 2000
	maxEvents        = 30
)

type objectView struct {
	Kind, Name, Cluster string
	// List is the address of its kind, and Self that of the object in the workspace.
	List  link
	Self  string
	Lines []line
	Pager pager
	// Hidden is set if values were left out, and Revealed if they were asked for.
	Hidden, Revealed bool
	Events           events
	// Where is the start of "atoll why". Its rows are clusters, state and detail.
	Where     string
	Copies    [][]string
	MoreWhere int
}

// objectPage shows an object of the workspace or, with a cluster, of that member. Only a POST shows secret values,
// so no address does.
func objectPage(v *visit) (any, error) {
	resource, err := v.resource()
	if err != nil {
		return nil, err
	}
	namespace, name := v.named()
	page := objectView{
		Name: localName(namespace, name), Cluster: v.query.Get("cluster"),
		List: link{resource.GroupResource().String(), v.at.objects(resource)}, Self: v.at.object(resource, namespace, name),
	}
	source := v.api
	if page.Cluster != "" {
		source = source.member(page.Cluster)
	}
	content, err := ask[map[string]any](v, source, call{path: resourcePath(resource, namespace, name), limit: maxObject})
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetManagedFields(nil)
	if page.Revealed = v.request.Method == http.MethodPost; !page.Revealed {
		page.Hidden = hideSecrets(object)
	}
	encoded, err := yaml.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	page.Kind, v.title = object.GetKind(), object.GetKind()+" "+page.Name
	page.Lines, page.Pager = paged(v, "page", "line", yamlLinesPerPage, yamlLines(string(encoded)))
	if page.Events = v.events(source, page.Kind, object); page.Cluster == "" {
		page.addWhereabouts(v, namespace, name)
	}
	return page, nil
}

// addWhereabouts tells where the object went, if a placement selects it and the user may know.
func (page *objectView) addWhereabouts(v *visit, namespace, name string) {
	why, err := ask[report.Explanation](v, v.api, call{path: route(report.WhyPath), query: url.Values{
		report.KindParameter: {page.List.Text}, report.NamespaceParameter: {namespace}, report.NameParameter: {name},
	}})
	if mayPass(err) {
		page.Where = "Unknown: " + err.Error()
	} else if len(why.Placements)+len(why.Clusters) > 0 {
		page.Where = why.Summary
	}
	for _, row := range why.Clusters {
		page.Copies = append(page.Copies, []string{row.Cluster, row.State, row.Detail})
	}
	page.Copies, page.MoreWhere = first(view.Fold(page.Copies), maxRemarks)
}

var yamlKey = regexp.MustCompile(`^[ -]*[\w./-]+:( |$)`)

func yamlLines(text string) (lines []line) {
	for text := range strings.Lines(text) {
		text = strings.TrimSuffix(text, "\n")
		key := yamlKey.FindString(text)
		lines = append(lines, line{Key: key, Text: text[len(key):]})
	}
	return lines
}

type eventRow struct {
	Badge   badge
	Message string
	Count   int32
	Last    time.Time
}

// events are the latest of one object. Problem says why they are unknown.
type events struct {
	Rows    []eventRow
	More    int
	Problem string
}

func (v *visit) events(source api, kind string, object metav1.Object) events {
	selector := fields.Set{"involvedObject.kind": kind, "involvedObject.name": object.GetName(), "involvedObject.namespace": object.GetNamespace()}
	found, err := ask[items[corev1.Event]](v, source, call{
		limit: maxObject,
		path:  resourcePath(corev1.SchemeGroupVersion.WithResource("events"), object.GetNamespace(), ""), query: url.Values{"fieldSelector": {selector.AsSelector().String()}},
	})
	all := events{Problem: problem(err)}
	for _, event := range found.Items {
		// A kubelet gives its node's name for a UID.
		if uid := event.InvolvedObject.UID; uid != "" && uid != object.GetUID() && string(uid) != object.GetName() {
			continue
		}
		row := eventRow{badge{idle, event.Reason}, event.Message, event.Count, cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)}
		if event.Series != nil {
			row.Count, row.Last = event.Series.Count, event.Series.LastObservedTime.Time
		}
		if event.Type == corev1.EventTypeWarning {
			row.Badge.Tone = unhealthy
		}
		all.Rows = append(all.Rows, row)
	}
	slices.SortStableFunc(all.Rows, func(a, b eventRow) int { return b.Last.Compare(a.Last) })
	all.Rows, all.More = first(all.Rows, maxEvents)
	return all
}
