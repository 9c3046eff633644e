// Package quota enforces ResourceQuotas and reports their use, with upstream's evaluators.
//
// Admission counts what the namespace holds at that moment, and what other requests are about to store.
// It neither reads nor writes a quota's status, so a failed write leaves no charge behind.
package quota

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/keymutex"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/server/catalog"
)

const lockStripes = 64

// Quotas is the controller and the admission check.
type Quotas struct {
	runtime *reconcile.Runtime
	catalog *catalog.Catalog
	table   *reconcile.Stored[*corev1.ResourceQuota]
	// locks put the checks of one namespace in a row.
	locks    keymutex.KeyMutex
	admitted admitted
}

// New registers the controller.
func New(runtime *reconcile.Runtime, kinds *catalog.Catalog) *Quotas {
	q := &Quotas{
		runtime: runtime,
		catalog: kinds,
		table:   reconcile.NewStored[*corev1.ResourceQuota](runtime, corev1.SchemeGroupVersion.WithResource("resourcequotas")),
		locks:   keymutex.NewHashed(lockStripes),
	}
	reconcile.Manage(q.table, reconcile.Manager[*corev1.ResourceQuota]{Name: "quota", Reconcile: q.account})
	return q
}

func (q *Quotas) account(pass *reconcile.Pass, workspace string, quota *corev1.ResourceQuota) error {
	status, err := (&census{pass: pass, catalog: q.catalog, workspace: workspace}).status(quota, nil)
	if err == nil {
		quota.Status = status
	}
	return err
}
