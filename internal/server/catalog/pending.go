package catalog

import (
	"context"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// namingTime is how long after its creation a definition is expected to get its first status.
const namingTime = 5 * time.Second

// AwaitNewDefinitions returns once each definition that a workspace has just been given is established or refused.
// Helm reads discovery straight after it creates a chart's definitions, and would otherwise miss them on a busy hub.
// One whose status cannot be written delays nobody for longer than namingTime.
func (c *Catalog) AwaitNewDefinitions(ctx context.Context, workspace string) {
	stored := c.runtime.Store()
	pending := func() bool { return slices.ContainsFunc(c.OwnDefinitions(c.runtime.View(ctx), workspace), awaitsNames) }
	if !pending() {
		return
	}
	cursor := stored.Follow(c.definitions.Resource(), workspace, stored.Revision())
	defer cursor.Close()
	limit := time.After(namingTime)
	for pending() {
		select {
		case <-cursor.Changed():
		case <-limit:
			return
		case <-ctx.Done():
			return
		}
	}
}

func awaitsNames(definition *apiextensionsv1.CustomResourceDefinition) bool {
	return apihelpers.FindCRDCondition(definition, apiextensionsv1.Established) == nil && time.Since(definition.CreationTimestamp.Time) < namingTime
}
