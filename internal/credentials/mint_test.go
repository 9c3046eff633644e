package credentials_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	projects "google.golang.org/api/cloudresourcemanager/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

const dnsRequest = "kind: GCPProviderSpec, permissions: [dns.changes.create]"

func TestAMintedAWSUserHasOpenShiftsNameTagsPolicyAndSecret(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	cloud.Do(func() { cloud.Boundary = "arn:aws:iam::123456789012:policy/fence" })
	w.request("web", `kind: AWSProviderSpec, statementEntries: [{effect: Allow, action: ["s3:GetObject"], resource: 'a"b', policyCondition: {Bool: {"aws:SecureTransport": true}}}]`)
	request := w.awaitProvisioned("web")

	secret, id := w.secret("web"), w.keyID("web")
	user := cloud.Holder(id)
	equal(t, "the form of "+user, regexp.MustCompile(`^shop-web-[a-z0-9]{5}$`).MatchString(user), true)
	policy := `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["s3:GetObject"],"Resource":"a\"b","Condition":{"Bool":{"aws:SecureTransport":true}}},` +
		`{"Effect":"Allow","Action":["iam:GetUser"],"Resource":"arn:aws:iam::123456789012:user/` + user + `"}]}`
	cloud.Do(func() {
		equal(t, "policies", cloud.Users[user].Inline, map[string]string{user + "-policy": policy})
		equal(t, "tag", cloud.Users[user].Tags["kubernetes.io/cluster/shop"], "owned")
		equal(t, "boundary", cloud.Users[user].Boundary, cloud.Boundary)
	})
	equal(t, "file", string(secret.Data["credentials"]), "[default]\naws_access_key_id = "+id+"\naws_secret_access_key = secret/of+"+id)
	equal(t, "marks", []string{secret.Labels[requestv1.RequestMark], secret.Annotations[requestv1.RequestMark], secret.Annotations[requestv1.PolicyAnnotation]},
		[]string{"true", "shop/web", policy})
	equal(t, "conditions", request.Status.Conditions, nil)
	equal(t, "finalizers", request.Finalizers, []string{requestv1.Finalizer})
	contains(t, request.Status.ProviderStatus.Raw, `"kind":"AWSProviderStatus"`, `"user":"`+user, `"policy":"`+user+"-policy")
	w.staysStill(&cloud.Server)

	w.deleteRequest("web")
	w.awaitGone("web")
	equal(t, "what is left", cloud.Contents(), nil)
	equal(t, "secret", w.secret("web"), nil)
}

func TestASecretIsPutBackEvenWithoutTheRootSecret(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	id := w.keyID("web")
	w.deleteSecret("root")
	equal(t, "ready", w.awaitAccount(credentialsv1.AccountReady, "does not exist"), metav1.ConditionFalse)

	w.deleteSecret("web")
	w.until("the deleted secret is back", func() bool { return w.keyID("web") == id })
	w.rest()
	edit(w, secrets, namespace, "web", func(s *corev1.Secret) {
		s.Annotations, s.Labels, s.Data = nil, nil, map[string][]byte{"aws_access_key_id": []byte("wrong"), "mine": []byte("kept")}
	})
	w.until("the edited secret is back", func() bool { return w.keyID("web") == id })
	equal(t, "another's key", w.value("web", "mine"), "kept")
	w.staysStill(&cloud.Server)
	w.awaitProvisioned("web")

	w.deleteRequest("web")
	w.awaitCondition("web", requestv1.DeprovisionFailure, "the root secret shop/root of cloudaccount default does not exist", false)
	equal(t, "degraded", w.awaitAccount(credentialsv1.AccountDegraded, "1 of 1"), metav1.ConditionTrue)
	equal(t, "the secret while its key is valid", w.keyID("web"), id)
	w.putSecret("root", cloud.Root())
	w.awaitGone("web")
	equal(t, "what is left", cloud.Contents(), nil)
}

func TestAPolicyGrowsIntoManagedOnesAndShrinksBackWithoutAGap(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	w.request("web", allowing("s3:Always"))
	w.awaitProvisioned("web")
	user := cloud.Holder(w.keyID("web"))
	cloud.Intercept(func(call string) cloudtest.Verdict {
		if !strings.Contains(cloud.Granted(user), "s3:Always") {
			t.Errorf("a permission that every version has is missing at %s", call)
		}
		return cloudtest.Serve
	})
	for _, step := range []struct {
		actions []string
		kinds   string
	}{
		{manyActions("ec2", 400), "key policy policy user"},
		{manyActions("sqs", 100), "key policy user"},
		{[]string{"s3:PutObject"}, "key user"},
	} {
		w.request("web", allowing(append(step.actions, "s3:Always")...))
		w.awaitProvisioned("web")
		equal(t, "contents", kinds(cloud.Contents()), step.kinds)
		contains(t, cloud.Granted(user), step.actions...)
		equal(t, "ec2 actions", strings.Contains(cloud.Granted(user), "ec2:"), strings.HasPrefix(step.actions[0], "ec2:"))
	}
	w.request("web", allowing(manyActions("ec2", 3000)...))
	w.awaitFailure("web", "IAM attaches at most 10")
}

func TestAMintedGCPAccountHasJustItsRolesAndSparesOthersBindings(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onGCP("infrastructureName: 1_Shop")
	others := &projects.Binding{Role: "roles/dns.admin", Members: []string{"user:someone@example.com"}, Condition: &projects.Expr{Expression: "false"}}
	cloud.Do(func() { cloud.Bindings, cloud.Lag = []*projects.Binding{others}, 1 })
	var conflicts atomic.Int32
	cloud.Intercept(func(call string) cloudtest.Verdict {
		if call == "projects.setIamPolicy" && conflicts.Add(1) < 3 {
			cloud.Do(func() { cloud.Etag += "+" })
		}
		return cloudtest.Serve
	})
	granted := func() []string { return cloud.Granted([]byte(w.value("a.long.name.for.dns", "service_account.json"))) }
	const name = "a.long.name.for.dns"

	w.request(name, "kind: GCPProviderSpec, permissions: [storage.objects.get]")
	w.awaitFailure(name, "has not enabled storage.googleapis.com")
	equal(t, "writes of a request that cannot work", cloudtest.Writes(cloud.TakeCalls()), []string{})
	w.request(name, "kind: GCPProviderSpec, permissions: [storage.objects.get], skipServiceCheck: true")
	contains(t, w.awaitProvisioned(name).Status.ProviderStatus.Raw, `"serviceAccountID":"a1-shop-a-long-name-`, `"roleID":"a1_shop`)
	equal(t, "permissions", granted(), []string{"storage.objects.get"})
	w.request(name, "kind: GCPProviderSpec, predefinedRoles: [roles/dns.admin]")
	w.awaitProvisioned(name)
	equal(t, "permissions", granted(), []string{"dns.changes.create", "resourcemanager.projects.get"})
	w.request(name, "kind: GCPProviderSpec, permissions: [compute.disks.get]")
	w.awaitProvisioned(name)
	equal(t, "permissions of the undeleted role", granted(), []string{"compute.disks.get"})
	first := []byte(w.value(name, "service_account.json"))
	w.rotate(name)
	w.until("the old key is gone", func() bool { return cloud.Granted(first) == nil })
	equal(t, "permissions of the new key", granted(), []string{"compute.disks.get"})
	w.staysStill(&cloud.Server)

	w.deleteRequest(name)
	w.awaitGone(name)
	equal(t, "what is left", kinds(cloud.Contents()), "binding")
	cloud.Do(func() { equal(t, "the other binding", *cloud.Bindings[0], *others) })
}

func TestAGCPAccountOrKeyThatWasTakenAwayIsMadeAgainAndLeavesNothing(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onGCP("mode: Mint, checkEvery: 1s")
	w.request("dns", dnsRequest)
	w.awaitProvisioned("dns")
	cloud.Do(func() {
		for email := range cloud.Accounts {
			delete(cloud.Keys, email)
		}
		clear(cloud.Accounts)
		cloud.Bindings = nil
	})
	w.until("the secret has a key that works", func() bool { return cloud.Granted([]byte(w.value("dns", "service_account.json"))) != nil })
	equal(t, "contents", kinds(cloud.Contents()), "account binding key role")

	disabled := strings.TrimPrefix(cloud.Contents()[2], "key ")
	cloud.Do(func() { cloud.Disabled = []string{disabled} })
	w.until("the disabled key is replaced", func() bool { return cloud.Granted([]byte(w.value("dns", "service_account.json"))) != nil })
	equal(t, "contents", kinds(cloud.Contents()), "account binding key role")
}

func TestWhatLacksOurTagIsNeitherChangedNorDeleted(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	w.rest()
	user := cloud.Holder(w.keyID("web"))
	cloud.Do(func() { cloud.Users[user].Tags = nil })
	cloud.TakeCalls()

	w.rotate("web")
	w.awaitCondition("web", requestv1.MaintenanceFailure, "without this request's tag", true)
	w.request("web", allowing("s3:PutObject"))
	w.awaitFailure("web", "without this request's tag")
	w.deleteRequest("web")
	w.awaitGone("web")
	equal(t, "writes", cloudtest.Writes(cloud.TakeCalls()), []string{})
}

// Each pass lets the hub make one more call than the last, loses that call's answer, and kills the hub.
func TestAKillAfterAnyCallLeaksNothing(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(workspace) (*cloudtest.Server, func() []string, string, string){
		"AWS user": func(w workspace) (*cloudtest.Server, func() []string, string, string) {
			cloud := w.onAWS("mode: Mint")
			return &cloud.Server, cloud.Contents, allowing(manyActions("ec2", 100)...), "key policy user"
		},
		"AWS role": func(w workspace) (*cloudtest.Server, func() []string, string, string) {
			cloud := w.onAWS("mode: ShortLived, manageRoles: true")
			return &cloud.Server, cloud.Contents, allowing("s3:GetObject"), "provider role"
		},
		"GCP": func(w workspace) (*cloudtest.Server, func() []string, string, string) {
			cloud := w.onGCP("mode: Mint")
			return &cloud.Server, cloud.Contents, dnsRequest + ", skipServiceCheck: true", "account binding key role"
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			cloud, contents, provider, whole := setUp(w)
			life := func(killAt int64, abandon bool) (killed bool) {
				var calls atomic.Int64
				kill := w.kill
				cloud.Intercept(func(string) cloudtest.Verdict {
					if calls.Add(1) != killAt {
						return cloudtest.Serve
					}
					kill()
					return cloudtest.Drop
				})
				await := func(what string, done func() bool) {
					w.until(what, func() bool {
						if !killed && calls.Load() >= killAt {
							killed = true
							w.stop()
							// It stays down for longer than the cloud takes to show a new identity.
							w.dateRecords(time.Now().Add(-time.Hour))
							if abandon && w.stored("web") != nil {
								w.deleteRequest("web")
							}
							w.start()
						}
						return killed && abandon || done()
					})
				}
				w.request("web", provider, "serviceAccountNames: [web]")
				await("it is made", func() bool { return w.stored("web").Status.Provisioned && kinds(contents()) == whole })
				if first := contents(); strings.Contains(whole, "key") && (!killed || !abandon) {
					w.rotate("web")
					await("it is rotated", func() bool { now := contents(); return kinds(now) == whole && !slices.Equal(now, first) })
				}
				if !killed || !abandon {
					w.deleteRequest("web")
				}
				await("it is revoked", func() bool { return w.stored("web") == nil })
				w.awaitGone("web")
				equal(t, fmt.Sprintf("what is left after a kill at call %d", killAt), contents(), nil)
				return killed
			}
			killAt := int64(1)
			for life(killAt, false) && life(killAt, true) {
				killAt++
			}
			if killAt < 10 {
				t.Fatalf("a whole life took only %d calls", killAt)
			}
		})
	}
}

func TestAYoungIdentityThatTheCloudDeniesIsNotTakenForGone(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	w.stop()
	// It stays young however long the test takes.
	w.dateRecords(time.Now().Add(time.Hour))
	var unseen map[string]*cloudtest.Principal
	cloud.Do(func() { unseen, cloud.Users = cloud.Users, nil })
	cloud.TakeCalls()
	w.deleteRequest("web")
	w.start()
	w.until("the cloud has denied it", func() bool { w.rest(); return slices.Contains(cloud.TakeCalls(), "GetUser") })
	cloud.Do(func() { cloud.Users = unseen })
	w.awaitGone("web")
	equal(t, "what is left", cloud.Contents(), nil)
}

func TestThrottlingAndASlowNewKeyAreWaitedOutInSilence(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	cloud.Do(func() { cloud.Lag = 2 })
	var calls atomic.Int32
	cloud.Intercept(func(string) cloudtest.Verdict {
		if id := w.keyID("web"); id != "" && cloud.Holder(id) == "" {
			t.Errorf("the secret has the key %s, which does not work", id)
		}
		if calls.Add(1) <= 4 {
			return cloudtest.Throttle
		}
		return cloudtest.Serve
	})
	w.request("web", allowing("s3:GetObject"))
	equal(t, "conditions", w.awaitProvisioned("web").Status.Conditions, nil)

	first := w.keyID("web")
	w.rotate("web")
	w.until("the old key is gone", func() bool { return cloud.Holder(first) == "" })
	equal(t, "contents", kinds(cloud.Contents()), "key user")
	equal(t, "conditions", w.awaitProvisioned("web").Status.Conditions, nil)
}

func TestARepeatedFailureRewritesNoStatus(t *testing.T) {
	w := newWorkspace(t)
	cloud := cloudtest.NewAWS(t)
	var refusals atomic.Int32
	cloud.Intercept(func(call string) cloudtest.Verdict {
		if call != "PutUserPolicy" {
			return cloudtest.Serve
		}
		refusals.Add(1)
		return cloudtest.Deny
	})
	w.putSecret("root", cloud.Root())
	w.putAccount(awsAt(cloud.URL) + "mode: Mint")
	w.request("web", allowing("s3:GetObject"))
	w.awaitFailure("web", "failed to grant creds: operation error IAM: PutUserPolicy, AccessDenied")
	w.awaitAccount(credentialsv1.AccountDegraded, "1 of 1")
	w.rest()
	revision, before := w.store.Revision(), refusals.Load()
	w.until("it has failed twice more", func() bool { return refusals.Load() >= before+2 })
	w.restart()
	w.rest()
	equal(t, "writes", w.store.Revision()-revision, 0)

	cloud.Intercept(nil)
	equal(t, "the cleared condition", w.awaitProvisioned("web").Status.Conditions[0].Reason, "CredentialsProvisionSuccess")
}

func TestKeysRotateOnScheduleAndAnOldOneCanBeKept(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint, rotateAfter: 1s")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	first := w.keyID("web")
	w.until("the first key is gone", func() bool { return cloud.Holder(first) == "" })

	w.putAccount(awsAt(cloud.URL) + "mode: Mint, keepOldKeyFor: 1h")
	w.rotate("web")
	w.until("there are two keys", func() bool { w.rest(); return kinds(cloud.Contents()) == "key key user" })
	w.staysStill(&cloud.Server)
	w.putAccount(awsAt(cloud.URL) + "mode: Mint")
	w.until("there is one", func() bool { w.rest(); return kinds(cloud.Contents()) == "key user" })
	equal(t, "whether the secret's key works", cloud.Holder(w.keyID("web")) != "", true)
}

func TestThePeriodicCheckRepairsTheCloud(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint, checkEvery: 1s")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	user := cloud.Holder(w.keyID("web"))
	policy := cloud.Granted(user)

	cloud.Do(func() { cloud.Users[user].Inline[user+"-policy"] = strings.Replace(policy, "s3:GetObject", "*", 1) })
	w.until("the policy is back", func() bool { return cloud.Granted(user) == policy })
	cloud.Do(func() { delete(cloud.Users, user) })
	w.until("the secret has a key that works", func() bool { return cloud.Holder(w.keyID("web")) == user })
	equal(t, "policy", cloud.Granted(user), policy)

	disabled := w.keyID("web")
	cloud.Do(func() { cloud.Disabled = []string{disabled} })
	w.until("the disabled key is replaced", func() bool { return cloud.Holder(w.keyID("web")) == user })
	equal(t, "contents", kinds(cloud.Contents()), "key user")
}

func TestARequestIsRevokedEvenIfItsAccountWentFirst(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	w.rest()
	storetest.Delete(t, w.store, accounts, store.Key{Workspace: w.id, Name: "default"})
	w.awaitCondition("web", requestv1.Ignored, "no CloudAccount for AWS", false)
	w.staysStill(&cloud.Server)
	equal(t, "whether the key still works", cloud.Holder(w.keyID("web")) != "", true)

	cloud.Intercept(on("DeleteUser", cloudtest.Deny))
	w.deleteRequest("web")
	w.awaitCondition("web", requestv1.DeprovisionFailure, "failed to deprovision resource: operation error IAM: DeleteUser, AccessDenied", false)
	cloud.Intercept(nil)
	w.awaitGone("web")
	equal(t, "what is left", cloud.Contents(), nil)
}

func TestChangingTheModeOrTheSecretReplacesTheIdentity(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: Mint")
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	w.request("web", allowing("s3:GetObject"), "secretRef: {name: moved}")
	w.until("only the new secret is left", func() bool { return w.secret("web") == nil && cloud.Holder(w.keyID("moved")) != "" })
	equal(t, "contents", kinds(cloud.Contents()), "key user")

	w.putAccount(awsAt(cloud.URL) + "mode: ShortLived")
	w.awaitFailure("web", "stsIAMRoleARN")
	w.rest()
	equal(t, "whether the key works until it has a successor", cloud.Holder(w.keyID("moved")) != "", true)
	w.request("web", allowing("s3:GetObject")+`, stsIAMRoleARN: "arn:aws:iam::1:role/web"`, "secretRef: {name: moved}")
	w.until("the user is gone", func() bool { return cloud.Contents() == nil })
	equal(t, "keys of the secret", len(w.secret("moved").Data), 1)
}
