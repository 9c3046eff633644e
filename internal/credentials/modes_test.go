package credentials_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
)

func TestShortLivedRequestsAreProvisionedOnlyWhileTheirSecretExists(t *testing.T) {
	t.Parallel()
	const audience = "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/q"
	for platform, c := range map[string]struct {
		incomplete, field, rest, key string
		content                      []string
	}{
		"AWS": {allowing("s3:GetObject"), "stsIAMRoleARN", `stsIAMRoleARN: "arn:aws:iam::1:role/web"`, "credentials", []string{
			"[default]\nsts_regional_endpoints = regional\nrole_arn = arn:aws:iam::1:role/web\nweb_identity_token_file = /var/run/secrets/kubernetes.io/serviceaccount/token",
		}},
		"Azure": {"kind: AzureProviderSpec, azureClientID: a, azureRegion: r", "azureTenantID, azureSubscriptionID", "azureTenantID: t, azureSubscriptionID: s", "azure_federated_token_file", []string{
			"/var/run/secrets/openshift/serviceaccount/token",
		}},
		"GCP": {"kind: GCPProviderSpec, audience: " + audience, "serviceAccountEmail", "serviceAccountEmail: web@example.com", "service_account.json", []string{
			`"type": "external_account"`, audience, "serviceAccounts/web@example.com:generateAccessToken", `"file": "/var/run/secrets/openshift/serviceaccount/token"`,
		}},
	} {
		t.Run(platform, func(t *testing.T) {
			w := newWorkspace(t)
			w.putAccount("mode: ShortLived, platform: " + platform)
			supplied := map[string][]byte{"mine": []byte("by hand")}
			w.putSecret("supplied", supplied)
			w.request("supplied", c.incomplete)
			w.request("web", c.incomplete)
			status := w.awaitFailure("web", c.field).Status
			equal(t, "generation, timestamp and secret", []any{status.LastSyncGeneration, status.LastSyncTimestamp != nil, w.secret("web") == nil}, []any{int64(0), true, true})
			equal(t, "degraded", w.awaitAccount(credentialsv1.AccountDegraded, "1 of 2 credentials requests are failing to sync."), metav1.ConditionTrue)
			equal(t, "conditions with a supplied secret", w.awaitProvisioned("supplied").Status.Conditions, nil)

			w.request("web", c.incomplete+", "+c.rest)
			equal(t, "generation", w.awaitProvisioned("web").Status.LastSyncGeneration, 2)
			contains(t, w.value("web", c.key), c.content...)
			equal(t, "degraded", w.awaitAccount(credentialsv1.AccountDegraded, "0 of 2"), metav1.ConditionFalse)

			w.request("web", c.incomplete)
			w.awaitFailure("web", c.field)
			w.until("the secret is withdrawn", func() bool { return w.secret("web") == nil })
			w.deleteRequest("supplied")
			w.awaitGone("supplied")
			w.rest()
			equal(t, "the supplied secret", []any{w.secret("supplied").Data, len(w.secret("supplied").Annotations)}, []any{supplied, 0})
		})
	}
}

func TestARoleARNCannotAddLinesToTheCredentialsFile(t *testing.T) {
	w := newWorkspace(t)
	w.putAccount("mode: ShortLived, platform: AWS")
	w.request("web", `kind: AWSProviderSpec, stsIAMRoleARN: "arn:aws:iam::1:role/web\nregion = elsewhere"`)
	w.awaitFailure("web", "is not an ARN")
	equal(t, "secret", w.secret("web"), nil)
}

func TestManualModeFollowsTheSuppliedSecret(t *testing.T) {
	w := newWorkspace(t)
	w.putAccount("platform: Nutanix")
	w.request("web", "kind: NutanixProviderSpec")
	w.request("other", allowing("s3:GetObject"))
	w.awaitFailure("web", "nobody has created the secret shop/web")
	equal(t, "finalizers", w.awaitCondition("other", requestv1.Ignored, "CredentialsRequest is not for platform Nutanix", false).Finalizers, nil)
	w.awaitAccount(credentialsv1.AccountDegraded, "1 of 1")
	w.putSecret("web", nil)
	equal(t, "finalizers", w.awaitProvisioned("web").Finalizers, nil)
	w.deleteSecret("web")
	w.awaitFailure("web", "nobody has created")
}

func TestPassthroughHandsOnJustThePlatformsKeysAndFollowsTheRoot(t *testing.T) {
	t.Parallel()
	for platform, keys := range map[string][]string{
		"Azure":     {"azure_client_id", "azure_client_secret", "azure_region", "azure_resource_prefix", "azure_resourcegroup", "azure_subscription_id", "azure_tenant_id"},
		"OpenStack": {"clouds.yaml"},
		"Ovirt":     {"ovirt_ca_bundle", "ovirt_insecure", "ovirt_password", "ovirt_url", "ovirt_username"},
		"Kubevirt":  {"kubeconfig"},
		"VSphere":   {"other", "vc.example.password", "vc.example.username"},
	} {
		t.Run(platform, func(t *testing.T) {
			w := newWorkspace(t)
			w.putAccount(withRoot + "platform: " + platform)
			w.request("web", "kind: "+platform+"ProviderSpec")
			w.awaitFailure("web", "the root secret shop/root of cloudaccount default does not exist")
			for _, value := range []string{"first", "second"} {
				root := map[string][]byte{"other": nil}
				for _, key := range keys {
					root[key] = []byte(value)
				}
				w.putSecret("root", root)
				w.until("the secret has "+value, func() bool { return w.value("web", keys[0]) == value })
				equal(t, "keys", slices.Sorted(maps.Keys(w.secret("web").Data)), keys)
			}
			w.awaitProvisioned("web")
			if platform == "Ovirt" {
				w.putSecret("root", map[string][]byte{"ovirt_password": []byte("p"), "ovirt_url": []byte("u"), "ovirt_username": []byte("n")})
				w.until("the secret has the default", func() bool { return w.value("web", "ovirt_insecure") == "false" })
				equal(t, "keys", slices.Sorted(maps.Keys(w.secret("web").Data)), keys)
			}
		})
	}
}

func TestARootThatCannotMintIsPassedThroughAfterASimulation(t *testing.T) {
	w := newWorkspace(t)
	cloud := cloudtest.NewAWS(t)
	cloud.Do(func() { cloud.RootMay = []string{"s3:*"} })
	w.putSecret("root", map[string][]byte{"aws_access_key_id": []byte(cloudtest.RootKeyID + "\r\n"), "aws_secret_access_key": []byte(cloudtest.RootSecretKey + "\n")})
	w.putAccount(awsAt(cloud.URL))
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	w.awaitAccount(credentialsv1.AccountReady, "Passthrough")
	equal(t, "file", w.value("web", "credentials"), "[default]\naws_access_key_id = "+cloudtest.RootKeyID+"\naws_secret_access_key = "+cloudtest.RootSecretKey)
	w.staysStill(&cloud.Server)

	w.request("mixed", `kind: AWSProviderSpec, statementEntries: [{effect: Allow, action: ["s3:Get*", "s3:PutObject", "sqs:List*"], resource: "arn:aws:s3:::a"}]`)
	w.awaitCondition("mixed", requestv1.InsufficientCloudCreds, "they are denied sqs:List*", false)
	w.request("dns", allowing("s3:GetObject", "route53:ListHostedZones"))
	w.awaitCondition("dns", requestv1.InsufficientCloudCreds, "they are denied route53:ListHostedZones", false)
	equal(t, "secret", w.secret("dns"), nil)

	cloud.Intercept(on("SimulatePrincipalPolicy", cloudtest.Deny))
	w.request("unchecked", allowing("s3:GetObject"))
	w.awaitFailure("unchecked", "could not be simulated")
	w.putAccount(awsAt(cloud.URL) + "mode: Passthrough")
	w.awaitCondition("unchecked", requestv1.MaintenanceFailure, "could not be simulated", true)
	equal(t, "secret of the request that was denied", w.secret("dns"), nil)
	equal(t, "contents", cloud.Contents(), nil)
}

func TestAGCPRootThatCannotMintIsPassedThrough(t *testing.T) {
	w := newWorkspace(t)
	cloud := cloudtest.NewGCP(t)
	cloud.Do(func() { cloud.RootLacks = []string{"iam.serviceAccounts.create"} })
	w.putSecret("root", cloud.Root())
	w.putAccount(gcpAt(cloud.URL))
	w.request("dns", dnsRequest)
	w.awaitProvisioned("dns")
	equal(t, "secret", w.secret("dns").Data, cloud.Root())
	w.staysStill(&cloud.Server)
}

func TestAGCPRootThatMintsInOpenShiftIsNotHandedOut(t *testing.T) {
	w := newWorkspace(t)
	cloud := cloudtest.NewGCP(t)
	cloud.Do(func() { cloud.RootLacks = []string{"iam.roles.delete"} })
	w.putSecret("root", cloud.Root())
	w.putAccount(gcpAt(cloud.URL))
	w.awaitAccount(credentialsv1.AccountReady, "the root credentials allow the mode Mint")
}

func TestAManagedRoleTrustsOnlyItsAccountsAndSharesTheProvider(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS("mode: ShortLived, manageRoles: true")
	w.request("web", allowing("s3:GetObject"))
	w.awaitFailure("web", "serviceAccountNames is empty")
	equal(t, "contents", cloud.Contents(), nil)
	for _, name := range []string{"web", "jobs"} {
		w.request(name, allowing("s3:GetObject"), "serviceAccountNames: [old]")
		w.awaitProvisioned(name)
	}
	w.request("web", allowing(manyActions("ec2", 400)...), "serviceAccountNames: [web, cron]")
	w.awaitProvisioned("web")
	contents := cloud.Contents()
	equal(t, "contents", kinds(contents), "policy policy provider role role")
	role, issuer := contents[4][len("role "):], "issuer.example/"+w.id
	contains(t, w.value("web", "credentials"), "role_arn = arn:aws:iam::123456789012:role/"+role+"\n")
	cloud.Do(func() {
		equal(t, "trust", cloud.Roles[role].Trust, `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Federated":"arn:aws:iam::123456789012:oidc-provider/`+issuer+
			`"},"Action":"sts:AssumeRoleWithWebIdentity","Condition":{"StringEquals":{"`+issuer+`:sub":["system:serviceaccount:shop:web","system:serviceaccount:shop:cron"]}}}]}`)
	})
	w.staysStill(&cloud.Server)

	w.deleteRequest("jobs")
	w.awaitGone("jobs")
	equal(t, "contents", kinds(cloud.Contents()), "policy policy provider role")
	cloud.Do(func() { cloud.Providers["arn:aws:iam::123456789012:oidc-provider/"+issuer].Tags = nil })
	w.deleteRequest("web")
	w.awaitGone("web")
	equal(t, "what is left of a provider that is not ours", kinds(cloud.Contents()), "provider")
}

func TestTheOlderOfTwoRequestsHasTheSecretAndNeitherTakesAnothers(t *testing.T) {
	w := newWorkspace(t)
	w.request("z-older", allowing("s3:GetObject"), "secretRef: {name: shared}")
	w.request("a-newer", allowing("s3:PutObject"), "secretRef: {name: shared}")
	w.request("thief", allowing("s3:PutObject"), "secretRef: {name: root}")
	w.request("early", allowing("s3:PutObject"), "secretRef: {namespace: later}")
	cloud := w.onAWS("mode: Mint")
	w.awaitProvisioned("z-older")
	w.awaitFailure("a-newer", "the older request shop/z-older is for the same secret, shop/shared")
	w.awaitFailure("thief", "the secret shop/root exists and was not made for this request")
	w.awaitCondition("early", requestv1.MissingTargetNamespace, "target namespace later not found", false)
	w.awaitAccount(credentialsv1.AccountDegraded, "3 of 4")
	w.staysStill(&cloud.Server)
	equal(t, "contents", kinds(cloud.Contents()), "key user")

	w.deleteRequest("thief")
	w.deleteRequest("z-older")
	w.putNamespace("later")
	w.awaitProvisioned("a-newer")
	w.awaitProvisioned("early")
	contains(t, cloud.Granted(cloud.Holder(w.keyID("shared"))), "s3:PutObject")
	equal(t, "the root secret", w.secret("root").Data, cloud.Root())
	equal(t, "whether the late namespace has its secret", get[*corev1.Secret](w, secrets, "later", "early") != nil, true)
}

func TestWhatIsBeyondTheLimitsOrMisspeltIsNotGranted(t *testing.T) {
	w := newWorkspace(t)
	cloud := w.onAWS(`mode: Mint, limits: {actions: ["s3:Get*"]}`)
	w.request("web", allowing("s3:GetObject"))
	w.awaitProvisioned("web")
	w.rest()
	cloud.TakeCalls()
	w.request("web", allowing("s3:GetObject", "s3:*"))
	w.awaitFailure("web", "the limits of cloudaccount default do not allow s3:*")
	w.request("web", `kind: AWSProviderSpec, statementEntries: [{effect: Allow, action: ["s3:GetObject"], resource: "*", condition: {}}]`)
	w.awaitFailure("web", `unknown field "statementEntries[0].condition"`)
	w.rest()
	equal(t, "calls", cloud.TakeCalls(), nil)
	equal(t, "whether the key still works", cloud.Holder(w.keyID("web")) != "", true)
}

func TestEveryCallGoesThroughEgress(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(workspace) (*cloudtest.Server, string){
		"AWS": func(w workspace) (*cloudtest.Server, string) {
			return &w.onAWS("mode: Mint").Server, allowing("s3:GetObject")
		},
		"GCP": func(w workspace) (*cloudtest.Server, string) { return &w.onGCP("").Server, dnsRequest },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.allow = nil
			w.restart()
			cloud, provider := setUp(w)
			w.request("web", provider)
			w.awaitFailure("web", "--egress-allow 127.0.0.1/32")
			equal(t, "calls", cloud.TakeCalls(), nil)
			w.deleteRequest("web")
			w.awaitGone("web")
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	w := newWorkspace(t)
	cloud := cloudtest.NewAWS(t)
	redirector := httptest.NewServer(http.RedirectHandler(cloud.URL, http.StatusTemporaryRedirect))
	defer redirector.Close()
	w.putSecret("root", cloud.Root())
	w.putAccount(awsAt(redirector.URL))
	w.awaitAccount(credentialsv1.AccountReady, "the answer is a redirect")
	equal(t, "calls", cloud.TakeCalls(), nil)
}

func TestARootThatIsNoPlainKeyIsNeverUsed(t *testing.T) {
	w := newWorkspace(t)
	cloud := cloudtest.NewGCP(t)
	file, err := json.Marshal(map[string]any{"type": "external_account", "token_url": cloud.URL + "/token", "credential_source": map[string]string{"url": cloud.URL + "/token"}})
	must(t, err)
	w.putSecret("root", map[string][]byte{"service_account.json": file})
	w.putAccount(gcpAt(cloud.URL) + "mode: Mint")
	w.request("dns", dnsRequest)
	w.awaitFailure("dns", `must have the type "service_account"`)

	w.putSecret("root", map[string][]byte{"credentials": []byte("[default]\ncredential_process = false")})
	w.putAccount(awsAt(cloud.URL) + "mode: Mint")
	w.request("web", allowing("s3:GetObject"))
	w.awaitFailure("web", "it has no aws_access_key_id")
	equal(t, "calls", cloud.TakeCalls(), nil)
}
