package grants

import (
	"fmt"
	"slices"
	"strings"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/member"
)

// A namespace bears two marks, which no team can write. They outlast the ledger's record, so what a team
// has left there does not pass to the next by a pattern, or through another owner. Both end in the
// namespace's name, since some controllers repeat a namespace's annotations on others.

// title is what decides whether a team may have a namespace.
type title struct {
	hub  string
	loan loan
	name string
	// live is the namespace on the member, or nil.
	live *member.Object
	// holder is the workspace that has it by the ledger, or "".
	holder string
}

func (t title) madeFor() string { return strings.Join([]string{t.hub, t.loan.workspace, t.name}, "/") }

func (t title) grantedTo() string {
	return strings.Join([]string{t.hub, t.loan.lender.Workspace, t.loan.workspace, t.name}, "/")
}

// lastGrant returns who last had the namespace, and from whom. A workspace of another hub is given with that hub.
func (t title) lastGrant() (owner, workspace string) {
	if t.live == nil {
		return "", ""
	}
	parts := strings.Split(t.live.Annotations[fleetv1.GrantedToAnnotation], "/")
	switch {
	case len(parts) != 4 || parts[3] != t.name:
		return "", ""
	case parts[0] != t.hub:
		return parts[0] + "/" + parts[1], parts[0] + "/" + parts[2]
	}
	return parts[1], parts[2]
}

// isMarked reports whether the namespace says that it is the team's.
func (t title) isMarked() bool {
	_, workspace := t.lastGrant()
	return workspace == t.loan.workspace
}

// isLentHere reports whether the namespace says too that the team has it from this owner.
func (t title) isLentHere() bool {
	return t.live != nil && t.live.Annotations[fleetv1.GrantedToAnnotation] == t.grantedTo()
}

func (t title) isAbsent() bool { return t.name != "" && t.live == nil }

func (t title) wasMadeForTeam() bool {
	return t.live != nil && t.live.Annotations[fleetv1.MadeForAnnotation] == t.madeFor()
}

// judge returns the terms on which the team may have the namespace, or else an obstacle. The name ""
// stands for cluster-scoped objects.
func (t title) judge() (terms, *member.Obstacle) {
	refuse := func(cause member.Cause, why string) (terms, *member.Obstacle) {
		return terms{}, &member.Obstacle{Cause: cause, Message: fmt.Sprintf("namespace %s %s", t.name, why)}
	}
	found, covered := t.loan.covering(t.name)
	named := slices.Contains(found.named, t.name)
	lastOwner, lastHolder := t.lastGrant()
	switch {
	case !covered:
		return refuse(member.Denied, "is not granted to this workspace")
	case isSystem(t.name):
		return refuse(member.Denied, "is a name of the system's, which no grant covers")
	case t.holder != "" && t.holder != t.loan.workspace:
		return refuse(member.Taken, "belongs to another workspace there, which claimed it first; choose another name, or ask the cluster's owner")
	case lastHolder != "" && !t.isMarked() && (!named || lastOwner != t.loan.lender.Workspace):
		return refuse(member.Taken, "belongs to another workspace there, or did and may still hold its data; choose another name, or ask the cluster's owner")
	case t.live != nil && !named && !t.wasMadeForTeam():
		return refuse(member.Taken, "exists there and was not made for this workspace, so a grant must name it in full")
	}
	return found, nil
}
