package placements

import (
	"cmp"
	"io"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/fleet/rollouts"
)

// maxProposal bounds the objects of one request for a diff.
const maxProposal = 32 << 20

// differ gathers what would change on members. It shows only objects that the user may get, and a member's
// own object only to a user who could have it adopted.
type differ struct {
	*view
	diff report.Diff
}

func (v *view) diff() (report.Diff, error) {
	var proposal report.Proposal
	body, err := io.ReadAll(io.LimitReader(v.body, maxProposal))
	if err != nil || utiljson.Unmarshal(body, &proposal) != nil {
		return report.Diff{}, apierrors.NewBadRequest("the request does not hold objects, or more than 32 MiB of them")
	}
	w, err := v.supposing(proposal)
	if err != nil {
		return report.Diff{}, err
	}
	futures, err := w.futures()
	if err != nil {
		return report.Diff{}, err
	}
	d := &differ{view: v}
	wanted := winners(futures)
	shown := false
	for _, f := range futures {
		if f.asked {
			shown = true
			d.compare(f, wanted)
		}
	}
	if v.query.Get(report.NameParameter) == "" && len(proposal.Objects) == 0 {
		shown = d.addBacklog(wanted) || shown
	}
	if !shown {
		return report.Diff{}, cmp.Or(v.checkPlacements(v.query.Get(report.NamespaceParameter), ""), notFound("there is no such placement, so nothing would be delivered"))
	}
	slices.SortFunc(d.diff.Changes, func(a, b report.Change) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), compareObjects(a.Object, b.Object), cmp.Compare(a.Action, b.Action))
	})
	slices.SortFunc(d.diff.Findings, func(a, b report.Finding) int { return cmp.Compare(a.String(), b.String()) })
	d.diff.Changes = slices.CompactFunc(d.diff.Changes, func(a, b report.Change) bool { return reflect.DeepEqual(a, b) })
	d.diff.Findings = slices.Compact(d.diff.Findings)
	return d.diff, nil
}

// winners returns the placement that would decide each copy.
func winners(futures []*future) map[delivery.Copy]*future {
	wanted := map[delivery.Copy]*future{}
	for _, f := range futures {
		for c := range f.wants {
			if other := wanted[c]; other == nil || cmp.Or(f.order.Created.Compare(other.order.Created), cmp.Compare(f.order.Revision, other.order.Revision)) < 0 {
				wanted[c] = f
			}
		}
	}
	return wanted
}

// compare adds the changes that one placement would make.
func (d *differ) compare(f *future, wanted map[delivery.Copy]*future) {
	d.diff.Findings = append(d.diff.Findings, f.findings...)
	unwanted := map[delivery.Copy]bool{}
	delivered := map[delivery.Copy]string{}
	for _, r := range d.delivery.ReportsBy(d.pass, f.plan.source()) {
		// What other derivations want on the placement's behalf is not foreseen.
		unwanted[r.Key.Copy] = (r.Key.Via == "" || r.Key.Via == rollouts.Via) && r.Observation.State != delivery.Conflict && r.Observation.State != delivery.Pending
		if r.Observation.State == delivery.Delivered {
			delivered[r.Key.Copy] = r.Want.Hash()
		}
	}
	for _, leftover := range d.delivery.Leftovers(d.pass, d.workspace, f.plan.key.Namespace) {
		unwanted[leftover.Copy] = slices.Contains(leftover.Sources, f.plan.uid) && leftover.Fate != delivery.Protect && leftover.Fate != delivery.Undefined
	}
	for c, want := range f.wants {
		switch winner := wanted[c]; {
		case !d.covers(c):
		case winner.wants[c].Hash() != want.Hash():
			d.add(c, report.Change{Action: report.Blocked, Message: "has other content from the older " + winner.order.Name})
		case want.Manifest == nil:
			d.add(c, report.Change{Action: report.Blocked, Message: cmp.Or(want.Waiting, "cannot be delivered: "+want.Problem)})
		case delivered[c] != want.Hash():
			d.preview(f, c, want, wanted[delivery.DefinitionOf(c, want.Kind)] != nil)
		}
	}
	unsure := len(f.plan.mistakes)+len(f.plan.scope.mistakes) > 0
	for c, sent := range unwanted {
		if sent && wanted[c] == nil && !unsure && d.covers(c) {
			d.remove(f, c)
		}
	}
}

// addBacklog adds what else resuming paused clusters would do, as for other sources than placements, or for deleted
// ones. It reports whether any is paused.
func (d *differ) addBacklog(wanted map[delivery.Copy]*future) bool {
	backlog, namespace := d.delivery.Backlog(d.pass, d.workspace), d.query.Get(report.NamespaceParameter)
	if len(backlog.Doubts) == 0 || d.checkPlacements(namespace, "") != nil {
		return false
	}
	shows := func(c delivery.Copy) bool {
		return wanted[c] == nil && (namespace == "" || c.Object.Home() == namespace) && d.mayGet(c.Object)
	}
	for _, c := range backlog.Unsent {
		if shows(c) {
			d.add(c, report.Change{Action: report.Update, Message: "waits for the cluster to be resumed"})
		}
	}
	for c, fate := range backlog.Unwanted {
		if shows(c) {
			d.add(c, report.Change{Action: map[delivery.Fate]report.Action{delivery.Delete: report.Delete, delivery.Orphan: report.Orphan}[fate]})
		}
	}
	for cluster, doubt := range backlog.Doubts {
		if doubt != "" {
			d.diff.Findings = append(d.diff.Findings, report.Finding{Level: report.Trouble, Cluster: cluster, Message: doubt})
		}
	}
	return true
}

// covers reports whether a copy is asked about, and the user may get its object.
func (d *differ) covers(c delivery.Copy) bool {
	cluster := d.query.Get(report.ClusterParameter)
	return (cluster == "" || cluster == c.Cluster.Name) && d.mayGet(c.Object)
}

func (d *differ) add(c delivery.Copy, change report.Change) {
	change.Cluster, change.Object = c.Cluster.Name, c.Object.String()
	d.diff.Changes = append(d.diff.Changes, change)
}

// preview adds what a member says of a want. defined is set if the definition of its kind would be sent there too.
func (d *differ) preview(f *future, c delivery.Copy, want delivery.Want, defined bool) {
	if m, _ := d.members.Get(d.pass, c.Cluster); !m.Reachable {
		d.diff.Findings = append(d.diff.Findings, report.Finding{Level: report.Trouble, Cluster: c.Cluster.Name, Message: "unreachable: " + cmp.Or(m.Problem, stillConnecting)})
		return
	}
	preview, err := d.delivery.Preview(d.pass, c, want, f.order)
	change := report.Change{Action: report.Update, Message: preview.Obstacle, Before: preview.Before, After: preview.After}
	switch {
	case err != nil:
		d.diff.Findings = append(d.diff.Findings, report.Finding{
			Level: report.Trouble, Cluster: c.Cluster.Name, Object: c.Object.String(), Message: "cannot be compared: " + err.Error(),
		})
		return
	case preview.Unserved && defined:
		change.Action, change.Message = report.Create, ""
	case preview.Obstacle != "":
		change.Action = report.Blocked
	case preview.Adopts:
		change.Action = report.Adopt
	case preview.Before == nil:
		change.Action = report.Create
	case reflect.DeepEqual(preview.Before, preview.After):
		return
	}
	if preview.Adopts && d.may("update", resourceOf(f.plan.key.Namespace).GroupResource(), f.plan.key.Namespace, f.plan.key.Name) != nil {
		change.Before, change.After = nil, nil
	}
	d.add(c, change)
}

// remove adds what would become of a copy that nothing wants any more.
func (d *differ) remove(f *future, c delivery.Copy) {
	meta := &unstructured.Unstructured{}
	if address, served := d.addressOf(d.pass, d.workspace, c.Object); served {
		if made, _ := d.contents.Get(d.pass, address); made.manifest != nil {
			meta.Object = made.manifest.Body
		}
	}
	switch {
	case f.order.DeletionPolicy == fleetv1.DeletionPolicyOrphan:
		d.add(c, report.Change{Action: report.Orphan})
	case !stamp.Protected(c.Object.GroupKind, meta):
		d.add(c, report.Change{Action: report.Delete})
	}
}
