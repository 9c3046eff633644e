package e2e

import (
	"bytes"
	"os"
	"testing"

	"github.com/atoll-dev/atoll/test/rig"
)

// signalWhileWaiting starts a join that cannot succeed, and sends it a signal once it has written all.
func (j joining) signalWhileWaiting(signal os.Signal) result {
	j.t.Helper()
	var stderr bytes.Buffer
	cmd := theRig.Atoll(j.t.Context(), j.kubeconfig, j.joinArgs("--endpoint", nowhere, "--timeout", "1h")...)
	cmd.Stderr = &stderr
	must(j.t, cmd.Start())
	j.await("Unreachable", "get", "cluster", j.name, "-o", readyReason)
	must(j.t, cmd.Process.Signal(signal))
	err := cmd.Wait()
	return result{command: "atoll cluster join", stderr: stderr.String(), err: err}
}

func TestAJoinThatTheHubCannotCompleteIsUndone(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	before := j.state()

	j.tryJoin("--endpoint", nowhere, "--timeout", "1s").fails(t, "has not reached the member", "as they were")
	equal(t, "both sides after a dead endpoint", j.state(), before)

	j.tryJoin("--endpoint", usMember(t).URL).fails(t, "not trusted", "as they were")
	equal(t, "both sides after another server's endpoint", j.state(), before)
}

func TestAFailedJoinAgainRestoresTheLastOne(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.tryJoin("--label", "region=eu", "--cluster-role", "view").succeeds(t)
	before := j.state()

	j.tryJoin("--endpoint", usMember(t).URL, "--label", "region=us,env=prod", "--cluster-role", "edit").fails(t, "as they were")

	equal(t, "both sides", j.state(), before)
	j.await("Reachable", "get", "cluster", j.name, "-o", readyReason)
}

func TestAnInterruptedJoinIsUndone(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	before := j.state()

	j.signalWhileWaiting(os.Interrupt).fails(t, "interrupted", "as they were")

	equal(t, "both sides", j.state(), before)
}

func TestAKilledJoinIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	before := j.state()
	j.signalWhileWaiting(os.Kill).fails(t)

	j.tryJoin().succeeds(t)

	equal(t, "objects on the member", len(j.onMember()), 4)
	j.atoll("cluster", "unjoin", j.name)
	equal(t, "both sides", j.state(), before)
}

func TestAHubThatMayNotDialTheMemberNamesItsFlag(t *testing.T) {
	t.Parallel()
	j := joining{shell: inWorkspace(t, ownHub(t, rig.HubOptions{}), "root", ""), name: uniqueName("c"), member: onMember(t, euMember(t))}
	before := j.state()

	j.tryJoin().fails(t, "loopback", "--egress-allow")

	equal(t, "both sides", j.state(), before)
}

func TestAMemberIsFollowedThroughAnOutageAndCanBeLeftOnceItIsGone(t *testing.T) {
	t.Parallel()
	member := ownMember(t, "edge", rig.MemberOptions{})
	j := newJoining(t, member)
	j.tryJoin().succeeds(t)
	id := j.member.id()

	member.Kill()
	j.await("Unreachable", "get", "cluster", j.name, "-o", readyReason)
	equal(t, "its ID while it is down", j.kubectl("get", "cluster", j.name, "-o", "jsonpath={.status.id}"), id)
	contains(t, j.tryAtoll("cluster", "list").stderr, "cluster "+j.name+": cannot reach "+member.URL)
	must(t, member.Start(t.Context()))
	j.await("Reachable", "get", "cluster", j.name, "-o", readyReason)

	member.Destroy()
	j.tryAtoll("cluster", "unjoin", j.name).fails(t, "still joined", "--force")
	j.kubectl("get", "cluster", j.name)
	forced := j.tryAtoll("cluster", "unjoin", j.name, "--force")
	forced.succeeds(t)
	contains(t, forced.stderr, "was not cleaned", "kubectl delete")
	equal(t, "what is left in the workspace", j.kubectl("get", "clusters,secrets", "-A", "-o", "name"), "")
}
