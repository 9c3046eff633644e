package credentials_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	corev1alpha1 "github.com/atoll-dev/atoll/api/core/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
	"github.com/atoll-dev/atoll/internal/store"
)

func TestADeletedWorkspaceIsHeldUntilItsIdentitiesAreRevoked(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	deleteWith := func(terminators ...string) {
		edit(w, store.ResourceOf(corev1alpha1.LogicalClusters.GroupResource()), "", corev1alpha1.LogicalClusterName, func(c *corev1alpha1.LogicalCluster) {
			c.DeletionTimestamp, c.Finalizers, c.Status.Terminators = new(metav1.Now()), []string{corev1alpha1.LogicalClusterFinalizer}, terminators
		})
		w.rest()
	}
	deleteWith("root:archive")
	equal(t, "contents while a terminator works", kinds(cloud.Contents()), "key user")

	cloud.Intercept(on("DeleteUser", cloudtest.Deny))
	deleteWith()
	w.awaitCondition("web", requestv1.DeprovisionFailure, "DeleteUser, AccessDenied", false)
	waiting, _ := w.teardown.Peek(w.id)
	contains(t, waiting, "(1 left)")

	w.request("late", allowing("s3:GetObject"))
	cloud.Intercept(nil)
	w.until("nothing holds the workspace", func() bool { _, held := w.teardown.Peek(w.id); return !held })
	w.staysStill(&cloud.Server)
	equal(t, "what is left", cloud.Contents(), nil)
}
