package custom

import (
	"context"
	"time"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// watchGrace lets a watch deliver the last events under a definition that has changed.
const watchGrace = time.Second

// openWatch is a watch of a resource whose definition can change.
type openWatch struct {
	served catalog.Defined
	find   finder
	end    context.CancelFunc
}

// endWhenRedefined ends a watch once its definition is changed or gone, so that the client watches again under
// the new one.
func (s *Server) endWhenRedefined(pass *reconcile.Pass, w *openWatch) error {
	if _, open := s.watches.Get(pass, w); !open {
		return nil
	}
	current, defined := w.find(pass, w.served.GroupResource())
	if !defined || redefines(current, w.served) {
		time.AfterFunc(watchGrace, w.end)
	}
	return nil
}

func redefines(current, served catalog.Defined) bool {
	now, was := current.Definition, served.Definition
	// Deleting a definition raises its generation, but its objects have yet to go.
	return now.UID != was.UID || current.Identity != served.Identity || now.Generation != was.Generation && now.DeletionTimestamp == nil
}
