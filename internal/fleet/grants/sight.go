package grants

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// The kinds of fixtures.
var (
	quotaKind          = member.Kind{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ResourceQuota"), Resource: "resourcequotas"}
	roleKind           = member.Kind{GroupVersionKind: rbacv1.SchemeGroupVersion.WithKind("Role"), Resource: "roles"}
	bindingKind        = member.Kind{GroupVersionKind: rbacv1.SchemeGroupVersion.WithKind("RoleBinding"), Resource: "rolebindings"}
	clusterBindingKind = member.Kind{GroupVersionKind: rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"), Resource: "clusterrolebindings"}
)

// fixturesQuery selects an owner's fixtures of a kind. They share the watch of that kind's copies.
func (f *Feature) fixturesQuery(lender store.Key, kind member.Kind) member.Query {
	return member.Query{Cluster: lender, Kind: kind, Labels: stamp.HubLabel + "=" + f.hub, Own: fleetv1.GrantedByLabel + "=" + lender.Workspace}
}

// rolesQuery selects the ClusterRoles that a grant can name. Only its status depends on them.
func rolesQuery(lender store.Key) member.Query {
	kind := member.Kind{GroupVersionKind: rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), Resource: "clusterroles"}
	return member.Query{Cluster: lender, Kind: kind, MetadataOnly: true}
}

// queries returns what must be known of a member that is lent.
func (f *Feature) queries(lender store.Key) []member.Query {
	all := []member.Query{delivery.NamespacesQuery(lender)}
	for _, kind := range []member.Kind{quotaKind, roleKind, bindingKind, clusterBindingKind} {
		all = append(all, f.fixturesQuery(lender, kind))
	}
	return all
}

// unseen returns why some of that is unknown, or nil.
func (f *Feature) unseen(pass *reconcile.Pass, lender store.Key) error {
	var why error
	for _, query := range f.queries(lender) {
		why = cmp.Or(why, f.delivery.Objects().Known(pass, query))
	}
	return why
}

// title reads what bears on a team's right to a namespace, or to cluster-scoped objects if the name is empty.
func (f *Feature) title(pass *reconcile.Pass, l loan, namespace string) (title, error) {
	t := title{hub: f.hub, loan: l, name: namespace}
	if namespace == "" {
		return t, nil
	}
	t.holder, _ = f.holders.Get(pass, site{l.lender, namespace})
	var err error
	t.live, err = f.delivery.Objects().Get(pass, member.ObjectKey{Query: delivery.NamespacesQuery(l.lender), Name: namespace})
	return t, err
}

// present returns the fixtures that the member has for a title, in the order in which to remove them.
func (f *Feature) present(pass *reconcile.Pass, t title) ([]fixture, error) {
	kinds := []member.Kind{bindingKind, roleKind, quotaKind}
	if t.name == "" {
		kinds = []member.Kind{clusterBindingKind}
	}
	var found []fixture
	for _, kind := range kinds {
		objects, err := f.delivery.Objects().List(pass, f.fixturesQuery(t.loan.lender, kind), t.name)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if t.name != "" || t.namesClusterBinding(object.Name) {
				found = append(found, fixture{kind: kind, name: object.Name, content: object.Content, uid: object.UID})
			}
		}
	}
	return found, nil
}
