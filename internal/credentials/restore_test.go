package credentials_test

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

func TestAKeyThatARestoreHasForgottenWorksUntilItsSuccessorIsSeen(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint, keepOldKeyFor: 0s")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	w.rest()
	first := w.keyID("web")
	value, err := w.runtime.View(t.Context()).Objects(records, w.id, "")[0].Value()
	must(t, err)
	w.rotate("web")
	w.until("the first key is gone", func() bool { return cloud.Holder(first) == "" })
	w.rest()
	forgotten := w.keyID("web")

	clusters := store.ResourceOf(fleetv1.ClusterResource.GroupResource())
	edit(w, clusters, "", "eu", func(c *fleetv1.Cluster) { c.PauseForReview("the hub was restored") })
	w.rest()
	var record unstructured.Unstructured
	must(t, json.Unmarshal(value, &record.Object))
	storetest.Put(t, w.store, records, w.id, &record)
	w.until("the Secret is as in the backup", func() bool { return w.keyID("web") == first })
	w.staysStill(&cloud.Server)
	equal(t, "the forgotten key works while paused", cloud.Holder(forgotten) != "", true)

	cloud.Intercept(func(call string) cloudtest.Verdict {
		if cloud.Holder(forgotten) == "" && cloud.Holder(w.keyID("web")) == "" {
			t.Errorf("no key that anybody has works at %s", call)
		}
		return cloudtest.Serve
	})
	edit(w, clusters, "", "eu", func(c *fleetv1.Cluster) { c.Spec.Paused = false })
	w.until("the forgotten key is replaced", func() bool { return cloud.Holder(forgotten) == "" && cloud.Holder(w.keyID("web")) != "" })
}
