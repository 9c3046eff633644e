package delivery

import (
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// HashOn returns the hash of what was last sent to a copy, as its member has it. It is "" if the member
// has no such copy, or the hub cannot tell.
func (e *Engine) HashOn(pass *reconcile.Pass, c Copy, kind member.Kind) string {
	live, _ := e.objects.Get(pass, c.under(e.copiesQuery(c.Cluster, kind)))
	if live == nil || !e.Owner(c.Cluster.Workspace).Made(c.Object.GroupKind, live) {
		return ""
	}
	return live.GetAnnotations()[stamp.HashAnnotation]
}
