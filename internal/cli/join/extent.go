package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// settleNamespaces returns the namespaces of a join, given those that were asked for and the Cluster of an
// earlier join, which may be nil. The first stays the first, since the member is known by it.
func settleNamespaces(asked []string, earlier *fleetv1.Cluster) ([]string, error) {
	var settled, before []string
	if earlier != nil {
		before = earlier.Spec.Namespaces
	}
	switch {
	case len(asked) == 0:
		return before, nil
	case earlier != nil && len(before) == 0:
		return nil, fmt.Errorf("cluster %s is joined whole; to limit it to some namespaces, unjoin it first", earlier.Name)
	case earlier != nil:
		settled = []string{before[0]}
	}
	kept := earlier == nil
	for _, namespace := range asked {
		namespace = strings.TrimSpace(namespace)
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return nil, fmt.Errorf("--namespaces: %q cannot be a namespace's name; list them in full, as in --namespaces shop,cart", namespace)
		}
		if kept = kept || namespace == before[0]; !slices.Contains(settled, namespace) {
			settled = append(settled, namespace)
		}
	}
	if !kept {
		return nil, fmt.Errorf("the hub's account for cluster %s lives in namespace %s; keep that in --namespaces, or unjoin first", earlier.Name, before[0])
	}
	return settled, nil
}

// checkOverlap refuses a member of which another Cluster has some of the same part: each would prune the other's
// copies. Their IDs tell that only if both are known by the same namespace.
func (p *Plan) checkOverlap(ctx context.Context, joined []fleetv1.Cluster) error {
	for _, other := range joined {
		theirs := other.Spec.Namespaces
		apart := len(theirs) > 0 && len(p.Namespaces) > 0 && !slices.ContainsFunc(theirs, func(n string) bool { return slices.Contains(p.Namespaces, n) })
		if other.Name == p.Name || apart || len(theirs)+len(p.Namespaces) == 0 {
			continue
		}
		id, err := clusterID(ctx, p.member, other.Spec.KnownBy())
		if err == nil && id == other.Status.ID || err != nil && p.Agent == nil && other.Spec.Connection.Endpoint == p.connection.Endpoint {
			return fmt.Errorf("this cluster is already joined as %s, with some of the same namespaces; join it again under that name, or unjoin %[1]s first", other.Name)
		}
	}
	return nil
}

// dropOldNamespaces takes the account out of the namespaces that an earlier join had and this one has not.
func (p *Plan) dropOldNamespaces(ctx context.Context) error {
	if p.earlier == nil {
		return nil
	}
	var errs []error
	for _, namespace := range p.earlier.Spec.Namespaces {
		if !slices.Contains(p.Namespaces, namespace) {
			errs = append(errs, uninterrupted(ctx, func(ctx context.Context) error { return p.account.leave(ctx, p.member, namespace) }))
		}
	}
	return errors.Join(errs...)
}

// DescribeRole says with which rights the hub acts on the member.
func (p *Plan) DescribeRole() string {
	if len(p.Namespaces) == 0 {
		return p.ClusterRole
	}
	return p.ClusterRole + " in only the namespaces " + strings.Join(p.Namespaces, ", ")
}
