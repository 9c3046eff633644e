package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/atoll-dev/atoll/internal/member/token"
	"github.com/atoll-dev/atoll/test/rig"
)

// byHand returns a Cluster for the API of a shell, whose token is in the secret default/name.
func byHand(name string, api *shell) string {
	config := api.config()
	return fmt.Sprintf(`
apiVersion: fleet.atoll.dev/v1alpha1
kind: Cluster
metadata: {name: %s}
spec:
  connection: {endpoint: %q, caBundle: %s, secretRef: {namespace: default, name: %[1]s}}
`, name, config.Host, base64.StdEncoding.EncodeToString(config.CAData))
}

func (s *shell) storeToken(name, value string) {
	s.t.Helper()
	s.apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: default}, stringData: {token: %q}}", name, value+"\n"))
}

// useShortToken gives the hub a token that expires in an hour, as if it had been down for weeks.
func (j joining) useShortToken() string {
	j.t.Helper()
	short := j.member.kubectl("create", "token", j.account(), "-n", "kube-system", "--duration=1h")
	j.kubectl("patch", "secret", j.name, "-n", "atoll-system", "-p", fmt.Sprintf(`{"stringData": {"token": %q}}`, short))
	return short
}

func TestTheHubRenewsATokenEvenWithARoleThatAllowsNothing(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	role := uniqueName("nothing")
	j.member.apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + role + "}}")
	j.tryJoin("--cluster-role", role).succeeds(t)

	j.useShortToken()

	eventually(t, func() error {
		if renewed, _ := token.Parse(j.token()); time.Until(renewed.Expires) < 14*24*time.Hour {
			return errors.New("the token expires at " + renewed.Expires.String())
		}
		return nil
	})
	version := j.kubectl("get", "secret", j.name, "-n", "atoll-system", "-o", "jsonpath={.metadata.resourceVersion}")
	j.await(version+" Reachable", "get", "cluster", j.name, "-o", "jsonpath={.status.observedSecretVersion} {.status.conditions[*].reason}")
}

func TestATokenThatCannotBeRenewedIsReportedUntilJoiningRepairsIt(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.tryJoin("--cluster-role", "view").succeeds(t)
	j.member.kubectl("patch", "clusterrole", j.account()+"-upkeep", "-p", `{"rules": []}`)
	eventually(t, func() error {
		if j.member.tryKubectl("--token", j.token(), "create", "token", j.account(), "-n", "kube-system").err == nil {
			return errors.New("the token can still be renewed")
		}
		return nil
	})

	short := j.useShortToken()

	j.await("Reachable RenewalFailed", "get", "cluster", j.name, "-o", "jsonpath={.status.conditions[*].reason}")
	contains(t, j.tryAtoll("cluster", "list").stderr, "cannot be renewed", "403")
	equal(t, "the token is kept", j.token(), short)
	j.tryJoin().succeeds(t)
	j.await("Reachable", "get", "cluster", j.name, "-o", "jsonpath={.status.conditions[*].reason}")
}

func TestAMemberThatShortensTokensGetsATokenSecret(t *testing.T) {
	t.Parallel()
	j := newJoining(t, ownMember(t, "managed", rig.MemberOptions{Controllers: true, Flags: []string{"--service-account-max-token-expiration=24h"}}))
	before := j.state()

	joined := j.tryJoin()
	joined.succeeds(t)
	contains(t, joined.stderr, "shortens tokens to 24h", "token Secret")
	first := j.token()
	_, expires := token.Parse(first)
	equal(t, "whether the token expires", expires, false)

	j.tryJoin().succeeds(t)
	equal(t, "the same token", j.token() == first, false)
	equal(t, "token Secrets on the member", strings.Count(strings.Join(j.onMember(), "\n"), "Secret/"), 1)

	// This is the state of a cluster that began to shorten tokens after it was joined.
	j.useShortToken()
	j.await("Reachable RenewalFailed", "get", "cluster", j.name, "-o", "jsonpath={.status.conditions[*].reason}")
	best, _ := token.Parse(j.token())
	equal(t, "the life of the token that the hub holds", best.Granted().Round(time.Hour), 24*time.Hour)

	j.atoll("cluster", "unjoin", j.name)
	j.member.awaitGone("secrets", "-n", "kube-system")
	equal(t, "both sides", j.state(), before)
}

func TestAClusterMadeByHandFollowsItsSecretAndIsOnlyEverOneMember(t *testing.T) {
	t.Parallel()
	sh, eu, us := newWorkspace(t), onMember(t, euMember(t)), onMember(t, usMember(t))
	reason := func(name, want string) { t.Helper(); sh.await(want, "get", "cluster", name, "-o", readyReason) }

	sh.apply(byHand("first", eu))
	reason("first", "InvalidConnection")
	sh.storeToken("first", "wrong")
	reason("first", "TokenRejected")
	sh.storeToken("first", eu.config().BearerToken)
	reason("first", "Reachable")

	sh.storeToken("second", eu.config().BearerToken)
	sh.apply(byHand("second", eu))
	reason("second", "Duplicate")
	equal(t, "the IDs", sh.kubectl("get", "clusters", "-o", "jsonpath={.items[*].status.id}"), eu.id())

	sh.storeToken("first", us.config().BearerToken)
	sh.apply(byHand("first", us))
	reason("first", "DifferentCluster")

	sh.atoll("cluster", "unjoin", "first")
	reason("second", "Reachable")
	sh.kubectl("get", "secret", "first")
}

func TestAWorkspaceCannotJoinItselfByHand(t *testing.T) {
	t.Parallel()
	sh := newWorkspace(t)
	sh.kubectl("create", "clusterrolebinding", "developer", "--clusterrole=cluster-admin", "--user="+developer)
	sh.storeToken("self", rig.Token(developer))

	sh.apply(byHand("self", sh))

	sh.await("SelfJoin", "get", "cluster", "self", "-o", readyReason)
	equal(t, "its ID", sh.kubectl("get", "cluster", "self", "-o", "jsonpath={.status.id}"), "")
}

func TestChangingAConnectionNeedsTheRightToReadItsToken(t *testing.T) {
	t.Parallel()
	j := newJoining(t, euMember(t))
	j.tryJoin().succeeds(t)
	j.kubectl("create", "clusterrole", "clusters", "--verb=*", "--resource=clusters.fleet.atoll.dev")
	j.kubectl("create", "clusterrolebinding", "clusters", "--clusterrole=clusters", "--user="+developer)
	dev := j.as(developer)
	change := func(connection string) result {
		return dev.tryKubectl("patch", "cluster", j.name, "--type=merge", "-p", `{"spec": {"connection": `+connection+`}}`)
	}

	dev.kubectl("label", "cluster", j.name, "env=prod")
	for _, connection := range []string{`{"endpoint": "` + nowhere + `"}`, `{"caBundle": null}`, `{"tlsServerName": "other"}`, `{"secretRef": {"name": "other"}}`} {
		change(connection).fails(t, "needs the right to get the secret atoll-system/")
	}
	dev.tryApply(byHand("another", j.member)).fails(t, "needs the right to get the secret default/another")

	j.kubectl("create", "role", "token", "-n", "atoll-system", "--verb=get", "--resource=secrets", "--resource-name="+j.name)
	j.kubectl("create", "rolebinding", "token", "-n", "atoll-system", "--role=token", "--user="+developer)
	change(`{"endpoint": "` + nowhere + `"}`).succeeds(t)
	for endpoint, want := range map[string]string{"http://127.0.0.1:1": "must be an https URL", "https://user:pw@127.0.0.1:1": "must not have a user name"} {
		change(`{"endpoint": "`+endpoint+`"}`).fails(t, want)
	}
}
