package e2e

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/test/rig"
)

func jobYAML(name, extra string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s},
  spec: {%s template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}`, name, extra)
}

// finishJob plays the kubelet of a Job's pod on a member.
func (s *shell) finishJob(name string) {
	s.t.Helper()
	pods := []string{"get", "pods", "-l", "batch.kubernetes.io/controller-uid=" + s.get("job/"+name, ".metadata.uid"), "-o"}
	s.await("Pending", append(pods, "jsonpath={.items[*].status.phase}")...)
	s.patch(s.kubectl(append(pods, "name")...), `{"status":{"phase":"Succeeded"}}`, "--subresource=status")
}

func TestAFinishedJobIsNotRunAgain(t *testing.T) {
	t.Parallel()
	hub := ownHub(t, rig.HubOptions{Flags: []string{rig.AllowLoopback}})
	workspace := inWorkspace(t, hub, "root", "")
	workspace.join(euMember(t))
	p := workspace.withNamespace(uniqueName("app"))
	const ttl = "ttlSecondsAfterFinished: 0,"
	p.deliver(everythingEverywhere(), jobYAML("expires", ttl), jobYAML("deleted", ""), jobYAML("unseen", ttl))

	// One that has not finished is put back like anything else.
	p.eu.kubectl("delete", "job/deleted")
	p.eu.awaitField("job/deleted", ".metadata.name", "deleted")
	p.eu.finishJob("deleted")
	p.eu.finishJob("expires")
	p.eu.kubectl("wait", "job/deleted", "--for=condition=Complete", "--timeout", patience.String())
	p.eu.kubectl("delete", "job/deleted")
	p.eu.awaitGone("job/expires")
	p.awaitField("ledger/eu-1", `.spec.jobs[?(@.outcome=="Complete")].namespace`, p.namespace+" "+p.namespace)

	hub.Kill()
	p.eu.finishJob("unseen")
	p.eu.awaitGone("job/unseen")
	must(t, hub.Start(t.Context()))
	contains(t, p.delivered(), "expires has finished there", "deleted has finished there", "unseen was removed there")
	p.eu.lacks("jobs")

	// A member that joins later needs its own run, and so does a new Job of an old name.
	p.join(usMember(t))
	p.kubectl("delete", "job/expires")
	p.deliver(jobYAML("expires", ttl))
	p.eu.has("jobs", ".items[*].metadata.name", "expires")
	p.us.has("jobs", ".items[*].metadata.name", "deleted expires unseen")
	p.us.has("job/expires", `.metadata.annotations.fleet\.atoll\.dev/run`, p.get("job/expires", ".metadata.uid"))
}

func TestAJobStartsOnlyOnceTheLedgerHasIt(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	versions, err := p.eu.client().BatchV1().Jobs(p.namespace).Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	must(t, err)
	defer versions.Stop()
	p.apply(documents(everythingEverywhere(), jobYAML("once", "")))
	suspended := func() bool {
		select {
		case event := <-versions.ResultChan():
			return *event.Object.(*batchv1.Job).Spec.Suspend
		case <-time.After(patience):
			t.Fatal("the Job does not change on the member")
			return false
		}
	}
	equal(t, "the new Job is suspended", suspended(), true)
	for suspended() {
		t.Log("the member's controller has seen it suspended")
	}
	p.has("ledger/eu-1", ".spec.jobs[*].name", "once")
}

func TestAnOrphanedJobIsNeitherRunAgainNorTakenForANewRun(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	jobsOf := func(region string) string {
		return placementYAML("jobs", "deletionPolicy: Orphan, clusters: {labelSelector: {matchLabels: {region: "+region+"}}}")
	}
	p.deliver(jobsOf("eu"), jobYAML("expires", "ttlSecondsAfterFinished: 0,"), jobYAML("stays", ""))
	p.awaitField("ledger/eu-1", ".spec.jobs[*].namespace", p.namespace+" "+p.namespace)
	p.apply(jobsOf("none"))
	p.eu.awaitOrphaned("job/expires")
	p.eu.awaitOrphaned("job/stays")
	p.eu.finishJob("expires")
	p.eu.awaitGone("job/expires")

	contains(t, p.deliver(jobsOf("eu")), "expires was removed there")
	p.eu.lacks("job/expires")
	p.eu.has("jobs", `.items[?(@.metadata.labels.fleet\.atoll\.dev/hub)].metadata.name`, "stays")

	p.kubectl("delete", "job/stays")
	p.apply(jobYAML("stays", ""))
	contains(t, p.awaitStatus("jobs", "False Conflict"), "an earlier Job of that name")
	p.eu.kubectl("delete", "job/stays")
	p.delivered()
}
