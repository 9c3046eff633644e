package credentials

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/reconcile"
)

// noteSightings stores what has been seen of the identity outside the cloud, and reports whether that is new.
func (t *tending) noteSightings() (bool, error) {
	r := t.record
	if t.stored == nil {
		r.Sources = t.plan.sources
		r.Orphan = t.orphans(t.pass, t.key.workspace, r)
		return false, nil
	}
	if r.Cluster == "" {
		if secret, ok := t.secrets.Get(t.pass, t.plan.slot.secret); ok && carries(secret, r) {
			r.SecretUID = secret.UID
		}
	}
	if r.data() != nil && r.Seen != r.version() && len(t.lacking(t.pass, t.key.workspace, r)) == 0 {
		r.Seen, r.SeenAt = r.version(), t.now
	}
	if digest(t.stored) == digest(r) {
		return false, nil
	}
	if err := t.pass.Confirm(t.key.workspace); err != nil {
		return false, err
	}
	return true, t.save()
}

// lacking returns the places that get a record's Secret and have not been seen with its credentials.
// The workspace's own Secret may be placed like any other, and its copies count.
func (f *Feature) lacking(pass *reconcile.Pass, workspace string, r *record) []string {
	at := r.slot(workspace)
	if at.cluster != "" {
		if seen := f.delivery.Observation(pass, at.copy()); seen.State != delivery.Delivered || seen.Version != r.version() {
			return []string{"cluster " + at.cluster}
		}
		return nil
	}
	if secret, ok := f.secrets.Get(pass, at.secret); !ok || !carries(secret, r) {
		return []string{"the workspace"}
	}
	var places []string
	for _, copied := range f.delivery.ReportsOf(pass, delivery.Subject{Workspace: workspace, Object: at.copy().Object}) {
		if copied.Key.Via == "" && (copied.Observation.State != delivery.Delivered || !sends(copied.Want, r)) {
			places = append(places, "cluster "+copied.Key.Copy.Cluster.Name)
		}
	}
	return places
}

func sends(want delivery.Want, r *record) bool {
	if want.Manifest == nil {
		return false
	}
	for key, value := range r.data() {
		if sent, _, _ := unstructured.NestedString(want.Manifest.Body, "data", key); sent != base64.StdEncoding.EncodeToString(value) {
			return false
		}
	}
	return true
}
