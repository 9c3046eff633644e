package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
)

func requestYAML(name, secretNamespace, provider string) string {
	return fmt.Sprintf(`{apiVersion: cloudcredential.openshift.io/v1, kind: CredentialsRequest, metadata: {name: %s},
  spec: {secretRef: {namespace: %s, name: cloud}, serviceAccountNames: [web], providerSpec: {apiVersion: cloudcredential.openshift.io/v1, %s}}}`, name, secretNamespace, provider)
}

func cloudAccountYAML(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: credentials.atoll.dev/v1alpha1, kind: CloudAccount, metadata: {name: %s}, spec: {%s}}`, name, spec)
}

const (
	readsS3      = `kind: AWSProviderSpec, statementEntries: [{effect: Allow, action: ["s3:GetObject"], resource: "*"}]`
	changesDNS   = `kind: GCPProviderSpec, permissions: [dns.changes.create]`
	awsKeyField  = "aws_access_key_id"
	gcpFileField = `service_account\.json`
)

func savedAs(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func awsSetup(t *testing.T, cloud *cloudtest.AWS, keyID string, flags ...string) []string {
	file := savedAs(t, "credentials", "[default]\naws_access_key_id = "+keyID+"\naws_secret_access_key = "+cloudtest.RootSecretKey+"\n")
	return append([]string{"credentials", "setup", "--platform", "aws", "--from-file", file, "--endpoint", "iam=" + cloud.URL + ",sts=" + cloud.URL}, flags...)
}

func (s *shell) setUpAWS(flags ...string) *cloudtest.AWS {
	s.t.Helper()
	cloud := cloudtest.NewAWS(s.t)
	s.atoll(awsSetup(s.t, cloud, cloudtest.RootKeyID, flags...)...)
	return cloud
}

func (s *shell) setUpGCP(flags ...string) *cloudtest.GCP {
	s.t.Helper()
	cloud := cloudtest.NewGCP(s.t)
	s.atoll(append([]string{
		"credentials", "setup", "gcp", "--platform", "GCP", "--from-file", savedAs(s.t, "key.json", string(cloud.Root()["service_account.json"])),
		"--endpoint", fmt.Sprintf("iam=%s,resourceManager=%[1]s,serviceUsage=%[1]s", cloud.URL),
	}, flags...)...)
	return cloud
}

// credential returns one key of the Secret "cloud".
func (s *shell) credential(key string) string {
	s.t.Helper()
	value, err := base64.StdEncoding.DecodeString(s.get("secret/cloud", ".data."+key))
	must(s.t, err)
	return string(value)
}

func awaitContents(t *testing.T, contents func() []string, want int) {
	t.Helper()
	eventually(t, func() error {
		if got := contents(); len(got) != want {
			return fmt.Errorf("want %d things in the cloud, got %v", want, got)
		}
		return nil
	})
}

func TestCredentialsAreSetUpPlannedListedRotatedAndRevoked(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	cloud := cloudtest.NewAWS(t)
	s.tryAtoll(awsSetup(t, cloud, "AKIAUNKNOWN000000000")...).fails(t, "InvalidClientTokenId", "the setup was undone")
	equal(t, "what a failed setup leaves", s.kubectl("get", "cloudaccounts,secrets", "-A", "-o", "name"), "")
	contains(t, s.atoll(awsSetup(t, cloud, cloudtest.RootKeyID)...), "cloudaccount default is ready: AWS, in mode Mint")
	s.tryAtoll(awsSetup(t, cloud, "AKIAUNKNOWN000000000")...).fails(t, "InvalidClientTokenId", "the setup was undone")

	file := savedAs(t, "request.yaml", "---\n"+requestYAML("web", "default", readsS3))
	plan := s.atoll("credentials", "plan", "-f", file)
	equal(t, "the cloud's changes during a plan", len(cloudtest.Writes(cloud.TakeCalls())), 0)
	s.kubectl("apply", "-f", file)
	s.awaitField("credentialsrequest/web", ".status.provisioned", "true")
	first := s.credential(awsKeyField)
	user := cloud.Holder(first)
	contains(t, plan, "create IAM user "+user+"\n", `"s3:GetObject"`, "create a key", "Changes in the cloud: 3.")
	contains(t, s.atoll("credentials", "plan"), "Changes in the cloud: 0.")
	contains(t, s.atoll("credentials", "list", "-o", "wide"), "<workspace>", "Provisioned", "Mint", user)

	equal(t, "the root's type", s.in("kube-system").get("secret/cloudaccount-default", ".type"), "credentials.atoll.dev/root")

	s.tryAtoll("credentials", "rotate", "other").fails(t, "there is no credentialsrequest other")
	s.atoll("credentials", "rotate", "web", "--wait")
	equal(t, "the users of the old key and the new", [2]string{cloud.Holder(first), cloud.Holder(s.credential(awsKeyField))}, [2]string{"", user})
	s.kubectl("delete", "-f", file)
	equal(t, "what is left in the cloud", len(cloud.Contents()), 0)
	s.lacks("secret/cloud")
}

func TestAnAuthorGetsNoMoreThroughCredentialsThanTheyHave(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.tryApply(documents(cloudAccountYAML("azure", "platform: Azure, mode: Mint, secretRef: {namespace: a, name: b}"))).fails(t, "Azure does not support mode Mint")
	s.tryApply(documents(cloudAccountYAML("aws", "platform: AWS, mode: Manual, rotateAfter: 30d"))).fails(t, "such as 720h")
	s.apply(documents(
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: enter}, rules: [{nonResourceURLs: [/], verbs: [access]},
		  {apiGroups: [credentials.atoll.dev], resources: [cloudaccounts], verbs: ["*"]}]}`))
	s.kubectl("create", "clusterrolebinding", "enter", "--clusterrole", "enter", "--user", developer)
	s.kubectl("create", "rolebinding", "admin", "--clusterrole", "admin", "--user", developer)
	dev, request := s.as(developer), documents(requestYAML("web", "default", readsS3))
	dev.tryApply(request).fails(t, "credentialsrequests", "forbidden")
	dev.tryAtoll("credentials", "plan", "-f", savedAs(t, "request.yaml", request)).fails(t, "forbidden")
	dev.tryAtoll("credentials", "list").fails(t, "forbidden")
	dev.atoll("credentials", "list", "-n", "default")
	dev.tryApply(documents(cloudAccountYAML("azure", "platform: Azure, secretRef: {namespace: kube-system, name: root}"))).fails(t, "the right to get the secret kube-system/root")

	s.kubectl("create", "role", "requests", "--verb", "*", "--resource", "credentialsrequests")
	s.kubectl("create", "rolebinding", "requests", "--role", "requests", "--user", developer)
	dev.apply(request)
	dev.tryApply(documents(requestYAML("web", "kube-system", readsS3))).fails(t, "the right to create and update secrets in the namespace kube-system")
	dev.tryApply(documents(requestYAML("web", "default", "kind: AWS"))).fails(t, "spec.providerSpec.kind")
}

func TestEachMemberGetsItsOwnIdentityInItsOwnCloudUntilItLeaves(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	p := placed{shell: s.in("default")}
	one, two, google := s.joinChild("one").in("app"), s.joinChild("two").in("app"), s.joinChild("google").in("app")
	aws, gcp := s.setUpAWS(), s.setUpGCP("--cluster", "google")
	s.kubectl("create", "namespace", "app")
	p.deliver(requestYAML("aws", "app", readsS3), requestYAML("gcp", "app", changesDNS), everythingEverywhere())

	s.awaitField("credentialsrequest/aws", ".status.provisioned", "true")
	s.awaitField("credentialsrequest/gcp", ".status.provisioned", "true")
	users := map[string]bool{"": true}
	for _, place := range []*shell{s.in("app"), one, two} {
		users[aws.Holder(place.credential(awsKeyField))] = true
	}
	equal(t, "distinct users with keys that work", len(users)-1, 3)
	equal(t, "permissions on GCP", strings.Join(gcp.Granted([]byte(google.credential(gcpFileField))), " "), "dns.changes.create")
	equal(t, "an AWS key on the GCP member", google.credential(awsKeyField), "")
	equal(t, "requests on a member", one.kubectl("get", "credentialsrequests", "-A", "-o", "name"), "")

	// The workspace's own Secret stays home, even where a Placement selects it.
	key := one.credential(awsKeyField)
	placed{shell: s.in("app")}.deliver(configMapYAML("settings", ""), everythingEverywhere())
	equal(t, "the member's key", one.credential(awsKeyField), key)

	p.deliver(placementYAML("all", "clusters: {names: [two, google]}"))
	one.awaitGone("secret/cloud")
	awaitContents(t, aws.Contents, 4)
	equal(t, "the user of the key of a member that is no longer selected", aws.Holder(key), "")
	s.atoll("cluster", "unjoin", "google")
	awaitContents(t, gcp.Contents, 0)
	s.kubectl("delete", "credentialsrequests", "--all")
	equal(t, "what is left in the cloud", len(aws.Contents()), 0)
	two.awaitGone("secret/cloud")
}

func TestAnOldKeyStaysUntilEveryMemberThatUsesItHasTheNewOne(t *testing.T) {
	t.Parallel()
	for name, resources := range map[string]string{
		"its own key":                   "[{kind: CredentialsRequest}]",
		"a copy of the workspace's key": "[{kind: Secret}]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newWorkspace(t)
			link, cloud := s.joinThrough(euMember(t)), s.setUpAWS()
			p := s.withNamespace(uniqueName("app"))
			p.deliver(requestYAML("web", p.namespace, readsS3), placementYAML("all", "clusters: {}, resources: "+resources))
			p.awaitField("credentialsrequest/web", ".status.provisioned", "true")
			old := p.eu.credential(awsKeyField)

			link.stall()
			p.atoll("credentials", "rotate", "web")
			eventually(t, func() error {
				if list := p.tryAtoll("credentials", "list"); !strings.Contains(list.stderr, "the old key stays until the new one is seen in cluster eu-1") {
					return fmt.Errorf("the rotation does not wait: %s", list)
				}
				return nil
			})
			equal(t, "the member's key, and whether it works", fmt.Sprint(p.eu.credential(awsKeyField), cloud.Holder(old) != ""), fmt.Sprint(old, true))
			link.recover()
			eventually(t, func() error {
				if cloud.Holder(old) != "" {
					return fmt.Errorf("the old key is still there: %v", cloud.Contents())
				}
				return nil
			})
			equal(t, "whether the member's key works", cloud.Holder(p.eu.credential(awsKeyField)) != "", true)
		})
	}
}

func TestARootStaysHomeAKeySkipsTheStagesAndBothEndWithTheWorkspace(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	s, member, cloud := parent.child("team"), parent.child("member"), cloudtest.NewAWS(t)
	s.atoll("cluster", "join", "eu-1", "--member-kubeconfig", member.kubeconfig)
	s.kubectl("create", "secret", "generic", "root", "--from-literal", awsKeyField+"="+cloudtest.RootKeyID, "--from-literal", "aws_secret_access_key="+cloudtest.RootSecretKey)
	s.apply(documents(requestYAML("web", "default", readsS3), passwordYAML("first"), stagedYAML("", ", resources: [{kind: Secret}]")))
	s.awaitPhase("Complete")
	member.get("secret/root", ".data")

	s.atoll("credentials", "setup", "--platform", "AWS", "--secret", "default/root", "--endpoint", "iam="+cloud.URL+",sts="+cloud.URL)
	member.awaitGone("secret/root")
	contains(t, s.atoll("why", "secret/root"), "root credentials")
	member.awaitField("secret/cloud", ".type", "Opaque")
	first := member.credential(awsKeyField)

	s.atoll("rollout", "pause", "app")
	s.apply(passwordYAML("second"))
	s.atoll("credentials", "rotate", "web", "--wait")
	equal(t, "whether the old key and the member's work", [2]bool{cloud.Holder(first) != "", cloud.Holder(member.credential(awsKeyField)) != ""}, [2]bool{false, true})
	s.atoll("rollout", "resume", "app")
	member.awaitField("secret/login", ".data.password", base64.StdEncoding.EncodeToString([]byte("second")))
	s.atoll("rollout", "undo", "app", "--to-revision", "1")
	member.awaitField("secret/login", ".data.password", base64.StdEncoding.EncodeToString([]byte("first")))
	s.awaitPhase("RolledBack")
	equal(t, "whether the member's key works after an undo", cloud.Holder(member.credential(awsKeyField)) != "", true)
	member.lacks("secret/root")

	cloud.Intercept(func(string) cloudtest.Verdict { return cloudtest.Deny })
	parent.kubectl("delete", "workspace", "team", "--wait=false")
	parent.awaitField("workspace/team", `.status.conditions[?(@.type=="WorkspaceContentDeleted")].message`,
		`waiting for its cloud identities to be revoked (1 left); "atoll credentials list" in it shows them`)
	cloud.Intercept(nil)
	parent.awaitGone("workspace/team")
	equal(t, "what is left in the cloud", len(cloud.Contents()), 0)
}

func TestAMemberNeedsARoleOrASuppliedSecretAndTheHubCanMakeTheRole(t *testing.T) {
	t.Parallel()
	p := newPlacedOnOne(t)
	p.apply(documents(cloudAccountYAML("default", "platform: AWS, mode: ShortLived, clusters: {}"), requestYAML("web", p.namespace, readsS3), everythingEverywhere()))
	p.awaitField("cloudaccount/default", `.status.conditions[?(@.type=="Degraded")].message`, "1 of 1 credentials requests are failing to sync.")
	p.awaitStatus("all", "False Refused")
	contains(t, p.atoll("status"), "stsIAMRoleARN")
	p.eu.await("namespace/"+p.namespace, "get", "namespace", p.namespace, "-o", "name")
	p.eu.kubectl("create", "secret", "generic", "cloud")
	p.awaitField("credentialsrequest/web", ".status.provisioned", "true")
	p.eu.kubectl("delete", "secret", "cloud")
	p.awaitField("credentialsrequest/web", ".status.provisioned", "false")

	cloud := p.setUpAWS("--manage-roles")
	p.awaitField("credentialsrequest/web", ".status.provisioned", "true")
	contents := cloud.Contents()
	equal(t, "the provider", contents[0], "provider "+strings.TrimPrefix(euMember(t).URL, "https://"))
	contains(t, p.eu.credential("credentials"), ":role/"+strings.TrimPrefix(contents[1], "role "))
	p.lacks("secret/cloud")

	p.apply(documents(cloudAccountYAML("default", "platform: AWS, mode: ShortLived, clusters: {}"), requestYAML("web", p.namespace, readsS3+`, stsIAMRoleARN: "arn:aws:iam::1:role/own"`)))
	awaitContents(t, cloud.Contents, 0)
	contains(t, p.eu.credential("credentials"), ":role/own")
	p.atoll("credentials", "setup", "--manage-roles=false")
	p.apply(documents(requestYAML("web", p.namespace, readsS3)))
	p.eu.awaitGone("secret/cloud")
}
