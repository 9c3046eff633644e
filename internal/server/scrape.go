package server

import (
	"context"
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// isScrape reports whether a member of Kubernetes' group for monitoring asks for the hub's metrics. That is all
// that the group may do, so a scraper needs no administrator's credentials.
func isScrape(ctx context.Context, request authorizer.Attributes) bool {
	return request.GetPath() == "/metrics" && request.GetVerb() == "get" && targetOf(ctx).workspace == "" &&
		request.GetUser() != nil && slices.Contains(request.GetUser().GetGroups(), user.MonitoringGroup)
}
