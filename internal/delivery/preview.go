package delivery

import (
	"errors"

	"github.com/atoll-dev/atoll/internal/reconcile"
)

// Preview is what delivering one want would do to a member.
type Preview struct {
	// Before and After are the object there now and afterwards, without status, stamps or the server's
	// metadata. Before is nil if there is none. A Secret's values are replaced by words that only tell
	// whether they differ.
	Before, After map[string]any
	// Adopts is set if Before is not this workspace's copy yet.
	Adopts bool
	// Obstacle says why the write would not happen even if its source were not suspended, or is "". It goes
	// on from the object's name.
	Obstacle string
}

// Preview asks a member what a want would change there, and changes nothing. The want need not be in the table.
func (e *Engine) Preview(pass *reconcile.Pass, c Copy, want Want, order Order) (Preview, error) {
	return Preview{}, errors.ErrUnsupported
}
