package typeconfigs

import (
	"context"
	"fmt"

	"k8s.io/apiserver/pkg/admission"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/limits"
	"github.com/atoll-dev/atoll/internal/store"
)

// maxConfigs bounds a workspace's type configs, each of which is checked against all others.
const maxConfigs = 500

type counter struct {
	*admission.Handler
	*Types
}

// Admission returns the check that a workspace has room for another type config. As each defines kinds, the
// workspace's limit on definitions holds for them too.
func (t *Types) Admission() admission.ValidationInterface {
	return counter{admission.NewHandler(admission.Create), t}
}

func (c counter) Validate(ctx context.Context, request admission.Attributes, _ admission.ObjectInterfaces) error {
	view, workspace, resource := c.runtime.View(ctx), store.WorkspaceFrom(ctx), request.GetResource().GroupResource()
	if resource != kinds.TypeConfigs.GroupResource() && resource != kinds.LegacyTypeConfigs.GroupResource() || !c.workspaces.Has(view, workspace) {
		return nil
	}
	count := len(c.storedConfigs(view, workspace))
	if count >= maxConfigs {
		return admission.NewForbidden(request, fmt.Errorf("a workspace can have %d type configs at most; delete one that is not used", maxConfigs))
	}
	// A workspace needs those that it starts with to become ready.
	if most := c.runtime.Store().Limit(workspace, limits.Definitions); int64(count-len(c.defaults)) >= most {
		return limits.Refusal(limits.Definitions, most)
	}
	return nil
}
