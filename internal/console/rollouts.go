package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

const (
	clustersPerStage = 24
	lacksPerStage    = 3
	revisionsPerPage = 10
	// linesPerRevision bounds a revision's changes in the history. Its own address pages through all.
	linesPerRevision = 12
)

type rolloutRow struct {
	Name, Href, Message, Stage string
	Badge                      badge
	Updated, Clusters          int32
}

func phaseBadge(phase fleetv1.RolloutPhase) badge {
	b, known := map[fleetv1.RolloutPhase]badge{
		fleetv1.RolloutComplete: {ready, "Complete"}, fleetv1.RolloutAwaitingApproval: {unhealthy, "Awaiting approval"},
		fleetv1.RolloutPaused: {unhealthy, "Paused"}, fleetv1.RolloutHalted: {trouble, "Halted"},
		fleetv1.RolloutRollingBack: {trouble, "Rolling back"}, fleetv1.RolloutRolledBack: {trouble, "Rolled back"},
	}[phase]
	if !known {
		return badge{waiting, string(phase)}
	}
	return b
}

func rolloutRowOf(at place, p report.Placement) rolloutRow {
	summary, namespace, name := p.Object.Status.Rollout, p.Object.Namespace, p.Object.Name
	return rolloutRow{
		Name: localName(namespace, name), Href: at.rollout(namespace, name), Message: summary.Message, Stage: summary.Stage,
		Badge: phaseBadge(summary.Phase), Updated: summary.UpdatedClusters, Clusters: p.Object.Status.SelectedClusters,
	}
}

type rolloutList struct {
	Rows  []rolloutRow
	Pager pager
}

func rolloutsPage(v *visit) (any, error) {
	v.title = "Rollouts"
	status, err := v.overview("")
	var page rolloutList
	for _, p := range status.Placements {
		if p.Object.Status.Rollout != nil {
			page.Rows = append(page.Rows, rolloutRowOf(v.at, p))
		}
	}
	slices.SortFunc(page.Rows, func(a, b rolloutRow) int {
		return cmp.Or(cmp.Compare(b.Badge.Tone, a.Badge.Tone), cmp.Compare(a.Name, b.Name))
	})
	page.Rows, page.Pager = paged(v, "page", "rollout", linesPerPage, page.Rows)
	return page, err
}

type stageCluster struct {
	Tone             tone
	Name, Href, Says string
}

type stageView struct {
	report.Stage
	Badge          badge
	Current        bool
	Updated, Ready int
	Members        []stageCluster
	More           int
	Lacks          []string
	// Soak is how long the stage soaks, and Soaked how much of that has passed, in percent.
	Soak, Left    string
	Soaked        int
	NeedsApproval bool
}

type changeRow struct {
	Action, Object string
	report.FieldChange
}

type revisionView struct {
	report.Revision
	Href      string
	IsTarget  bool
	Rows      []changeRow
	More      int
	RowsPager pager
}

type rolloutView struct {
	heading
	fleetv1.RolloutSummary
	Badge                   badge
	Action                  string
	MayApprove, MaySteer    bool
	Stages                  []stageView
	Revisions               []revisionView
	Pager                   pager
	Single, CanUndo, Halted bool
	// Target is the number of the revision that the clusters are being brought to.
	Target int64
}

func rolloutPage(v *visit) (any, error) {
	status, err := ask[report.Rollout](v, v.api, call{path: route(report.RolloutStatusPath), query: v.placementQuery()})
	if err != nil {
		return nil, err
	}
	history, err := ask[report.History](v, v.api, call{path: route(report.RolloutHistoryPath), query: v.placementQuery()})
	if err != nil {
		return nil, err
	}
	namespace, name := v.named()
	// A ClusterPlacement has its rollout where a Placement does.
	object, err := ask[fleetv1.Placement](v, v.api, call{path: resourcePath(placementResource(namespace), namespace, name)})
	if err != nil {
		return nil, err
	}
	page := rolloutView{
		heading: headingOf(v.at, report.Placement{Object: &object}), RolloutSummary: status.RolloutSummary, Badge: phaseBadge(status.Phase),
		Action: v.at.rollout(namespace, name), CanUndo: len(history.Revisions) > 1, Halted: status.Phase == fleetv1.RolloutHalted,
	}
	v.title = "Rollout of " + page.Name
	if page.MayApprove, err = v.may(fleetv1.ApproveVerb); err != nil {
		return nil, err
	}
	if page.MaySteer, err = v.may("update"); err != nil {
		return nil, err
	}
	for _, stage := range status.Stages {
		page.Stages = append(page.Stages, stageViewOf(v, status, stage, object.Spec.Rollout))
	}
	return page, page.addHistory(v, history.Revisions)
}

// may reports whether the user has a verb on the page's placement.
func (v *visit) may(verb string) (bool, error) {
	namespace, name := v.named()
	review, err := ask[authorizationv1.SelfSubjectAccessReview](v, v.api, call{
		path: resourcePath(authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews"), "", ""),
		body: authorizationv1.SelfSubjectAccessReview{
			TypeMeta: metav1.TypeMeta{APIVersion: authorizationv1.SchemeGroupVersion.String(), Kind: "SelfSubjectAccessReview"},
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: verb, Group: fleetv1.GroupName, Resource: placementResource(namespace).Resource, Namespace: namespace, Name: name,
			}},
		},
	})
	return review.Status.Allowed, err
}

func stageViewOf(v *visit, status report.Rollout, stage report.Stage, strategy *fleetv1.RolloutStrategy) stageView {
	s := stageView{Stage: stage, Current: stage.Name == status.Stage, NeedsApproval: strings.HasSuffix(stage.State, "approval")}
	s.Badge = badge{map[string]tone{
		"done": ready, "rolling out": waiting, "soaking": waiting, "returning": waiting, "awaiting approval": unhealthy, "paused": unhealthy,
		"halted": trouble, "has lost its clusters": trouble,
	}[stage.State], stage.State}
	s.Updated, s.Ready = view.StageProgress(stage, status.Revision)
	s.setClock(strategy)
	namespace, name := v.named()
	for _, cluster := range stage.Clusters {
		member := stageCluster{ready, cluster.Name, v.at.cell(namespace, name, cluster.Name), "updated and ready"}
		switch {
		case cluster.Revision != status.Revision || cluster.Revision == "":
			member.Tone, member.Says = idle, "not updated yet"
		case !cluster.Ready:
			member.Tone, member.Says = unhealthy, "updated, not ready"
		}
		if s.Members = append(s.Members, member); cluster.Lack != "" && len(s.Lacks) < lacksPerStage {
			s.Lacks = append(s.Lacks, cluster.Name+": "+cluster.Lack)
		}
	}
	slices.SortStableFunc(s.Members, func(a, b stageCluster) int { return cmp.Compare(b.Tone, a.Tone) })
	s.Members, s.More = first(s.Members, clustersPerStage)
	return s
}

func (s *stageView) setClock(strategy *fleetv1.RolloutStrategy) {
	var soak time.Duration
	if strategy != nil {
		if i := slices.IndexFunc(strategy.Stages, func(given fleetv1.RolloutStage) bool { return given.Name == s.Name }); i >= 0 {
			if soak = strategy.Stages[i].Soak.Or(0); soak > 0 {
				s.Soak = string(strategy.Stages[i].Soak)
			}
		}
	}
	if s.Until == nil {
		return
	}
	left := max(0, time.Until(s.Until.Time))
	if s.Left = left.Round(time.Second).String(); s.State == "soaking" && soak > 0 {
		s.Soaked = int(100 * max(0, soak-left).Seconds() / soak.Seconds())
	}
}

// addHistory adds the revisions, the newest first, or the one that the address names.
func (page *rolloutView) addHistory(v *visit, revisions []report.Revision) error {
	slices.Reverse(revisions)
	if i := slices.IndexFunc(revisions, func(r report.Revision) bool { return r.Name == page.Revision }); i >= 0 {
		page.Target = revisions[i].Number
	}
	if asked := v.query.Get("revision"); asked != "" {
		revisions = slices.DeleteFunc(revisions, func(r report.Revision) bool { return strconv.FormatInt(r.Number, 10) != asked })
		if page.Single = true; len(revisions) == 0 {
			return refusal(http.StatusNotFound, "no revision %s of %s is kept", asked, page.Name)
		}
	}
	revisions, page.Pager = paged(v, "page", "revision", revisionsPerPage, revisions)
	for _, revision := range revisions {
		r := revisionView{Revision: revision, Href: fmt.Sprintf("%s?revision=%d", page.Action, revision.Number), IsTarget: revision.Name == page.Revision}
		if page.Single {
			r.Rows, r.RowsPager = paged(v, "changes", "change", linesPerPage, changeRows(revision.Changes))
		} else {
			r.Rows, r.More = first(changeRows(revision.Changes), linesPerRevision)
		}
		page.Revisions = append(page.Revisions, r)
	}
	return nil
}

func changeRows(changes []report.ObjectChange) (rows []changeRow) {
	for _, change := range changes {
		rows = append(rows, changeRow{Action: change.Action, Object: change.Object})
		for _, field := range change.Fields {
			rows = append(rows, changeRow{FieldChange: field})
		}
	}
	return rows
}

// steer passes a command on to a rollout, and answers with one sentence.
func (c *console) steer(w http.ResponseWriter, r *http.Request) {
	said, err := c.obey(r)
	if err != nil {
		http.Error(w, err.Error(), codeOf(err))
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, said)
}

func (c *console) obey(r *http.Request) (string, error) {
	ctx, cancel := context.WithTimeout(r.Context(), loadTimeout)
	defer cancel()
	v, err := c.open(ctx, r)
	if err != nil {
		return "", err
	}
	path, known := map[string]string{
		"approve": report.RolloutApprovePath, "pause": report.RolloutPausePath, "resume": report.RolloutResumePath, "undo": report.RolloutUndoPath,
	}[r.PathValue("command")]
	if !known {
		return "", refusal(http.StatusNotFound, "a rollout has no command %q", r.PathValue("command"))
	}
	if err := r.ParseForm(); err != nil {
		return "", refusal(http.StatusBadRequest, "reading the form, which may have %d KiB: %v", maxForm>>10, err)
	}
	command := report.RolloutCommand{Revision: r.PostFormValue("revision"), Stage: r.PostFormValue("stage"), Reason: r.PostFormValue("reason"), Retry: r.PostForm.Has("retry")}
	answer, err := ask[report.RolloutAnswer](v, v.api, call{path: route(path), query: v.placementQuery(), body: command})
	return answer.Message, err
}
