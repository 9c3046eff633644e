package sharing

import (
	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
	"github.com/atoll-dev/atoll/internal/store"
)

// view names what an offer's provider sees with a verb, which is list or watch. A consumer may accept one
// without the other.
func (o offer) view(verb string) string {
	return "export:" + o.Workspace + ":" + o.Name + ":" + o.identity + ":" + verb
}

// windowsOf returns what a binding shows its provider: itself, the bound resources, and the accepted claims.
func (s *Sharing) windowsOf(object *store.Object) []store.Window {
	binding, err := store.Decode[*apis.APIBinding](object)
	if err != nil {
		// Its controller reports that.
		return nil
	}
	taken, found := takenBy(binding)
	if !found {
		return nil
	}
	var windows []store.Window
	grants := grantsOf(binding)
	for _, verb := range []string{"list", "watch"} {
		view := taken.view(verb)
		windows = append(windows, store.Window{View: view, Resource: object.Resource, Name: binding.Name})
		for _, resource := range binding.Status.BoundResources {
			windows = append(windows, store.Window{View: view, Resource: storedAs(resource)})
		}
		for _, g := range grants {
			if g.Allows(verb) {
				window := store.Window{View: view, Resource: s.storageOf(g.ClaimedResource)}
				if !g.selector.Empty() {
					window.Labels = g.selector
				}
				windows = append(windows, window)
			}
		}
	}
	return windows
}
