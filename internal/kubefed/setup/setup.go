// Package setup gives a new workspace of the type kubefed what an installation of KubeFed has: its namespaces, the
// type configs of the last release, and roles. The workspace is ready once it has them, and they are then its own.
package setup

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

// Register adds the type's initializer.
func Register(r *reconcile.Runtime, workspaces stored.Workspaces) {
	run := func(pass *reconcile.Pass, key store.Key) error {
		cluster, has := workspaces.Get(pass, key.Workspace)
		if !has || cluster.DeletionTimestamp != nil || !slices.Contains(cluster.Status.Initializers, stored.Initializer) {
			return nil
		}
		err := errors.Join(
			create(pass, key.Workspace, reconcile.NewStored[*corev1.Namespace](r, corev1.SchemeGroupVersion.WithResource("namespaces")), namespaces()),
			create(pass, key.Workspace, stored.Table[*kinds.TypeConfig](r, kinds.TypeConfigs), typeConfigs()),
			create(pass, key.Workspace, reconcile.NewStored[*rbacv1.ClusterRole](r, rbacv1.SchemeGroupVersion.WithResource("clusterroles")), roles()),
		)
		if err != nil {
			return err
		}
		cluster = cluster.DeepCopy()
		cluster.Status.Initializers = slices.DeleteFunc(cluster.Status.Initializers, func(name string) bool { return name == stored.Initializer })
		_, err = workspaces.Table.UpdateStatus(pass, key.Workspace, cluster)
		return err
	}
	reconcile.Register(r, reconcile.Controller[store.Key]{Name: "kubefed workspaces", Run: run}, workspaces.Keys())
}

func create[T store.Typed](pass *reconcile.Pass, workspace string, table *reconcile.Stored[T], objects []T) error {
	for _, object := range objects {
		if _, exists := table.Get(pass, store.Key{Workspace: workspace, Namespace: object.GetNamespace(), Name: object.GetName()}); exists {
			continue
		}
		if _, err := table.Create(pass, workspace, object); err != nil {
			return err
		}
	}
	return nil
}

func namespaces() (all []*corev1.Namespace) {
	for _, name := range []string{kinds.SystemNamespace, kinds.LegacySystemNamespace, kinds.RegistryNamespace} {
		all = append(all, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return all
}

func typeConfigs() (all []*kinds.TypeConfig) {
	for _, t := range kinds.Defaults() {
		if !t.Legacy() {
			all = append(all, &kinds.TypeConfig{
				ObjectMeta: metav1.ObjectMeta{Namespace: kinds.SystemNamespace, Name: t.Target.GroupResource().String()}, Spec: kinds.TypeConfigOf(t),
			})
		}
	}
	return all
}

// roles treat a federated object as a Placement: viewers read it, unless it holds a Secret, and a namespace's admins
// write it. Where a namespace goes, and with what labels, confines those admins, and so is not theirs to say.
func roles() []*rbacv1.ClusterRole {
	var view, admin []rbacv1.PolicyRule
	allow := func(kind kinds.Resource, readable, writable bool) {
		rule := rbacv1.PolicyRule{APIGroups: []string{kind.Group}, Resources: []string{kind.Plural}, Verbs: []string{"get", "list", "watch"}}
		if readable {
			view = append(view, rule)
		}
		if writable {
			rule.Verbs = slices.Concat(rule.Verbs, []string{"create", "delete", "deletecollection", "patch", "update"})
			admin = append(admin, rule)
		}
	}
	for _, t := range kinds.Defaults() {
		for _, part := range t.Parts() {
			allow(part, t.Target.Kind != "Secret" && part.Namespaced, t.Target.Namespaced)
		}
	}
	for _, kind := range slices.Concat([]kinds.Resource{kinds.Preferences, kinds.LegacyPreferences}, kinds.ServiceRecords, kinds.IngressRecords) {
		allow(kind, true, true)
	}
	for _, kind := range []kinds.Resource{kinds.PropagatedVersions, kinds.DNSEndpointsOf(kinds.DNS), kinds.DNSEndpointsOf(kinds.LegacyDNS)} {
		allow(kind, true, false)
	}
	return []*rbacv1.ClusterRole{aggregatedTo("view", view), aggregatedTo("admin", admin)}
}

func aggregatedTo(role string, rules []rbacv1.PolicyRule) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{Rules: rules, ObjectMeta: metav1.ObjectMeta{
		Name: "system:atoll:kubefed:aggregate-to-" + role, Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + role: "true"},
	}}
}
