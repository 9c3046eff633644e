package console

import (
	"strings"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/fleet/report"
	"github.com/atoll-dev/atoll/internal/view"
)

// tone is how grave something is. Each has a colour and a mark, and the greater comes first.
type tone int

const (
	idle tone = iota
	ready
	waiting
	unhealthy
	unknown
	trouble
)

// String returns the tone's class in the style sheet, and its mark's name.
func (t tone) String() string {
	return [...]string{"idle", "ready", "waiting", "unhealthy", "unknown", "trouble"}[t]
}

// Word returns what the tone means in the grid.
func (t tone) Word() string {
	return [...]string{"Nothing to deliver", "Ready", "On its way", "Not ready", "Unreachable", "Needs action"}[t]
}

// badge is a state in a few words.
type badge struct {
	Tone tone
	Text string
}

// Badge returns the tone with its own word.
func (t tone) Badge() badge { return badge{t, t.Word()} }

func toneOfFinding(f report.Finding) tone {
	if f.Reason == fleetv1.ReasonUnreachable && f.Level != report.Note {
		return unknown
	}
	return toneOfLevel(f.Level)
}

func toneOfLevel(level report.Level) tone {
	return map[report.Level]tone{report.Trouble: trouble, report.Unhealthy: unhealthy, report.Waiting: waiting}[level]
}

func placementBadge(p report.Placement) badge {
	progress := view.ProgressOf(p)
	b := badge{map[view.Progress]tone{view.Ready: ready, view.Delivered: unhealthy, view.Unknown: unknown, view.Undelivered: waiting}[progress], progress.String()}
	for _, finding := range p.Findings {
		b.Tone = max(b.Tone, toneOfFinding(finding))
	}
	b.Text = strings.ToUpper(b.Text[:1]) + b.Text[1:]
	return b
}

// standingBadge is that of an object whose conditions are all true when it is well. note is what is wrong.
func standingBadge(standing, fine string) (b badge, note string) {
	switch standing {
	case fine:
		return badge{ready, fine}, ""
	case view.Pending:
		return badge{waiting, view.Pending}, ""
	}
	return badge{trouble, "Needs action"}, standing
}

// remark is a finding, for all the clusters of which it is true.
type remark struct {
	Badge          badge
	Clusters, Text string
}

// remarks are the first findings, folded.
type remarks struct {
	List []remark
	More int
}

const maxRemarks = 20

func remarksOf(findings []report.Finding) remarks {
	rows, badges := make([][]string, len(findings)), map[string]badge{}
	for i, finding := range findings {
		b := toneOfFinding(finding).Badge()
		if finding.Level == report.Note {
			b.Text = "Note"
		}
		badges[b.Text], rows[i] = b, []string{finding.Cluster, b.Text, finding.Text()}
	}
	var r remarks
	rows, r.More = first(view.Fold(rows), maxRemarks)
	for _, row := range rows {
		r.List = append(r.List, remark{badges[row[1]], row[0], row[2]})
	}
	return r
}
