package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coreos/go-oidc"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

func (s *shell) makeAdmin(user string) {
	s.t.Helper()
	s.kubectl("create", "clusterrolebinding", "admin-"+user, "--clusterrole=cluster-admin", "--user="+user)
}

// asAccount returns a shell in the same workspace for the default service account.
func (s *shell) asAccount() *shell {
	s.t.Helper()
	return inWorkspace(s.t, s.hub, s.path, s.kubectl("create", "token", "default"))
}

// at returns a shell with the same token in another workspace.
func (s *shell) at(path string) *shell {
	s.t.Helper()
	return inWorkspace(s.t, s.hub, path, s.config().BearerToken)
}

func TestTheCreatorIsAdminAndNothingIsInherited(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	parent.kubectl("create", "clusterrole", "maker", "--verb=create,get", "--resource=workspaces")
	parent.kubectl("create", "clusterrolebinding", "maker", "--clusterrole=maker", "--user="+developer)
	parent.makeAdmin(outsider)
	parent.as(developer).atoll("workspace", "create", "mine")

	mine := parent.as(developer).at(parent.path + ":mine")
	equal(t, "the creator may do anything", mine.kubectl("auth", "can-i", "*", "*"), "yes")
	parent.as(developer).tryKubectl("create", "namespace", "x").fails(t, "forbidden")
	parent.as(outsider).at(mine.path).tryKubectl("create", "namespace", "x").fails(t, "access denied")
	contains(t, parent.as(developer).at("root").atoll("workspace", "list", "--all"), mine.path)
	equal(t, "what another user may enter below it", parent.as(outsider).at("root").atoll("workspace", "list", "--all", "-o", "jsonpath={.items[?(@.metadata.name==\""+mine.path+"\")]}"), "")
}

func TestAnOutsiderCannotTellWhetherAWorkspaceExists(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	// A chart may well grant something to every user of its cluster.
	s.kubectl("create", "clusterrolebinding", "everyone", "--clusterrole=view", "--group=system:authenticated")
	for _, stranger := range []*shell{s.as(outsider), newWorkspace(t).asAccount()} {
		for _, path := range []string{"/api", "/openapi/v3", "/api/v1/namespaces/default/configmaps", "/openid/v1/jwks", "/atoll/workspaces", "/apis/tenancy.kcp.io/v1alpha1/workspaces/x"} {
			code, answer := stranger.request(http.MethodGet, "/clusters/"+s.path+path, "")
			missingCode, missingAnswer := stranger.request(http.MethodGet, "/clusters/root:missing"+path, "")
			if code != missingCode || answer != missingAnswer || code != http.StatusForbidden && code != http.StatusUnauthorized {
				t.Errorf("%s: got %d %s, and for a missing workspace %d %s", path, code, answer, missingCode, missingAnswer)
			}
		}
	}
	name := strings.TrimPrefix(s.path, "root:")
	listedFor := func(user string) string {
		return s.as(user).at("root").kubectl("get", "workspaces", "--field-selector=metadata.name="+name, "-o", "jsonpath={.items[*].metadata.name}")
	}
	s.makeAdmin(developer)
	equal(t, "in the root's list for an outsider", listedFor(outsider), "")
	equal(t, "in the root's list for an insider", listedFor(developer), name)
	equal(t, "what an insider learns of the outsider", strings.Fields(s.tryKubectl("auth", "can-i", "list", "pods", "--as="+outsider).stdout)[0], "no")
}

func TestAServiceAccountNamesTheAdminsOfAWorkspaceThatItCreates(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	parent.kubectl("create", "clusterrolebinding", "robot", "--clusterrole=cluster-admin", "--serviceaccount=default:default")
	const workspace = "{apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace, metadata: {name: "
	robot := parent.asAccount()
	contains(t, robot.tryApply(workspace+"unattended}}").stderr, "name its administrators in spec.admins")
	robot.apply(workspace + "team}, spec: {admins: [{kind: User, name: " + developer + "}]}}")
	parent.awaitField("workspace/team", ".status.phase", "Ready")
	parent.as(developer).at(parent.path+":team").kubectl("create", "namespace", "mine")
}

func TestANamespaceAdminCannotEscalate(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.kubectl("create", "rolebinding", "admin", "--clusterrole=admin", "--user="+developer)
	newWorkspace(t).makeAdmin(developer)
	admin := s.as(developer)
	admin.kubectl("create", "rolebinding", "helper", "--clusterrole=edit", "--user=helper")
	admin.tryKubectl("create", "rolebinding", "more", "--clusterrole=cluster-admin", "--user="+developer).fails(t, "attempting to grant RBAC permissions not currently held")
	equal(t, "an admin may place", admin.kubectl("auth", "can-i", "create", "placements"), "yes")
	equal(t, "an editor may not", strings.TrimSpace(s.tryKubectl("auth", "can-i", "create", "placements", "--as=helper").stdout), "no")
}

func TestATokenWorksOnlyInItsWorkspaceAndWhileItsAccountLasts(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	child := s.child("child")
	for _, workspace := range []*shell{s, child} {
		workspace.kubectl("create", "clusterrolebinding", "robot", "--clusterrole=cluster-admin", "--serviceaccount=default:default")
	}
	robot := s.asAccount()
	robot.kubectl("get", "secrets")
	for _, path := range []string{child.path, "root"} {
		code, _ := robot.request(http.MethodGet, "/clusters/"+path+"/api/v1/secrets", "")
		equal(t, "in "+path, code, http.StatusUnauthorized)
	}
	review := `{"apiVersion":"authentication.k8s.io/v1","kind":"TokenReview","spec":{"token":"` + robot.config().BearerToken + `"}}`
	for workspace, valid := range map[*shell]bool{s: true, child: false} {
		_, answer := s.request(http.MethodPost, "/clusters/"+workspace.path+"/apis/authentication.k8s.io/v1/tokenreviews", review)
		equal(t, "a review in "+workspace.path, strings.Contains(answer, `"authenticated":true`), valid)
	}
	s.kubectl("delete", "serviceaccount", "default")
	s.kubectl("get", "serviceaccount", "default")
	robot.tryKubectl("get", "secrets").fails(t, "logged in")
}

func TestEachWorkspaceIsAnIssuerWithAKeyOfItsOwn(t *testing.T) {
	t.Parallel()
	keys := map[string]bool{}
	for _, s := range []*shell{newWorkspace(t), newWorkspace(t)} {
		issuer := s.hub.URL + "/clusters/" + s.get("logicalcluster/cluster", `.metadata.annotations.kcp\.io/cluster`)
		_, configuration := s.anonymously(issuer + "/.well-known/openid-configuration")
		contains(t, configuration, `"issuer":"`+issuer+`"`, `"jwks_uri":"`+issuer+`/openid/v1/jwks"`)
		verified, err := verifyToken(t, s, issuer, s.kubectl("create", "token", "default", "--audience=cloud"))
		must(t, err)
		equal(t, "the subject", verified, "system:serviceaccount:default:default")
		_, set := s.anonymously(issuer + "/openid/v1/jwks")
		keys[set] = true
	}
	equal(t, "distinct keys", len(keys), 2)
}

func TestImpersonationStaysInsideItsWorkspace(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.makeAdmin(developer)
	admin := s.as(developer)
	contains(t, admin.kubectl("auth", "whoami", "--as=someone", "--as-group=team"), "someone", "team")
	admin.tryKubectl("get", "secrets", "--as=someone").fails(t, "forbidden")
	code, _ := send(t, impersonating(admin, "x", "system:masters"), http.MethodGet, s.hub.URL+"/clusters/"+s.path+"/api", "")
	equal(t, "into system:masters", code, http.StatusForbidden)

	elsewhere := newWorkspace(t)
	elsewhere.makeAdmin(outsider)
	elsewhere.apply(typeYAML("private", ""))
	code, _ = send(t, impersonating(admin, outsider), http.MethodGet, s.hub.URL+"/clusters/"+elsewhere.path+"/api", "")
	equal(t, "into another workspace", code, http.StatusForbidden)
	s.makeAdmin(outsider)
	admin.tryAtoll("workspace", "create", "a", "--as="+outsider, "--type="+elsewhere.path+":private").fails(t, `lack the verb "use"`)
	s.as(outsider).atoll("workspace", "create", "a", "--type="+elsewhere.path+":private")
}

func TestADeletedWorkspaceTakesAllWithItAndItsNameStartsEmpty(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	old := parent.child("team")
	grandchild := old.child("inner")
	grandchildID := old.get("workspace/inner", ".spec.cluster")
	old.makeAdmin(developer)
	old.apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: held, finalizers: [example.com/never]}")
	robot := old.asAccount()
	events, err := grandchild.client().CoreV1().Secrets("").Watch(t.Context(), metav1.ListOptions{})
	must(t, err)

	parent.kubectl("delete", "workspace", "team")
	if event, open := <-events.ResultChan(); open {
		t.Errorf("a watch in the deleted workspace went on with %v", event)
	}
	code, _ := parent.request(http.MethodGet, "/clusters/"+grandchildID+"/api", "")
	equal(t, "the grandchild by its ID", code, http.StatusForbidden)

	fresh := parent.child("team")
	equal(t, "its content", fresh.kubectl("get", "configmaps,workspaces", "-o", "name"), "configmap/kube-root-ca.crt")
	fresh.as(developer).tryKubectl("create", "namespace", "x").fails(t, "access denied")
	robot.tryKubectl("auth", "whoami").fails(t, "Unauthorized")
}

func TestAWorkspaceIsRemovedEvenIfItsFinalizerIsAndCannotBePointedAtAnother(t *testing.T) {
	t.Parallel()
	parent, victim := newWorkspace(t), newWorkspace(t)
	victimID := victim.get("logicalcluster/cluster", `.metadata.annotations.kcp\.io/cluster`)
	parent.apply("apiVersion: tenancy.kcp.io/v1alpha1\nkind: Workspace\nmetadata: {name: a}\nspec: {cluster: " + victimID + "}")
	parent.awaitField("workspace/a", ".status.phase", "Ready")
	id := parent.get("workspace/a", ".spec.cluster")
	parent.tryKubectl("patch", "workspace/a", "--type=merge", "-p", `{"spec":{"cluster":"`+victimID+`"}}`).fails(t, "cannot change")
	victim.tryKubectl("delete", "logicalcluster/cluster").fails(t, "only the hub writes it")

	code, answer := parent.request(http.MethodPut, "/clusters/"+parent.path+"/apis/tenancy.kcp.io/v1alpha1/workspaces/a",
		`{"apiVersion":"tenancy.kcp.io/v1alpha1","kind":"Workspace","metadata":{"name":"a","resourceVersion":"`+parent.get("workspace/a", ".metadata.resourceVersion")+`"}}`)
	equal(t, answer, code, http.StatusOK)
	parent.kubectl("delete", "workspace/a")
	eventually(t, func() error {
		if code, _ := parent.request(http.MethodGet, "/clusters/"+id+"/api", ""); code != http.StatusForbidden {
			return fmt.Errorf("the workspace still answers %d", code)
		}
		return nil
	})
	victim.kubectl("get", "namespace/default")
}

func TestAWatchSeesItsOwnWorkspaceAndTheDefaultsComeAndGo(t *testing.T) {
	t.Parallel()
	s, other := newWorkspace(t), newWorkspace(t)
	accounts := s.client().CoreV1().ServiceAccounts("")
	list, err := accounts.List(t.Context(), metav1.ListOptions{})
	must(t, err)
	other.kubectl("create", "namespace", "elsewhere")
	s.kubectl("create", "namespace", "shop")
	s.kubectl("label", "serviceaccount/default", "-n", "shop", "edited=yes")
	s.kubectl("delete", "serviceaccount/default", "-n", "shop")
	s.kubectl("delete", "namespace", "shop")

	events, err := accounts.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	must(t, err)
	defer events.Stop()
	for _, want := range []watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Added, watch.Deleted} {
		event := <-events.ResultChan()
		equal(t, "the event", event.Type, want)
		equal(t, "its namespace", event.Object.(*corev1.ServiceAccount).Namespace, "shop")
	}
}

func TestEachWorkspaceAllocatesItsOwnAddressesAndPorts(t *testing.T) {
	t.Parallel()
	const chosen = "type: NodePort\n  clusterIP: 172.20.0.9\n  ports: [{port: 80, nodePort: 31000}]"
	service := func(name string) string {
		return "apiVersion: v1\nkind: Service\nmetadata: {name: " + name + "}\nspec:\n  " + chosen
	}
	s := newWorkspace(t)
	s.apply(service("a"))
	newWorkspace(t).apply(service("a"))
	s.tryApply(service("b")).fails(t, "already allocated")
	s.kubectl("delete", "service/a")
	s.apply(service("b"), "--server-side")
	s.tryApply(strings.Replace(service("c"), ".9", ".10", 1), "--server-side").fails(t, "provided port is already allocated")
}

func impersonating(s *shell, user string, groups ...string) *rest.Config {
	config := s.config()
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

// verifyToken checks a token as a cloud would, from what its issuer publishes, and returns its subject.
func verifyToken(t *testing.T, s *shell, issuer, token string) (string, error) {
	client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(s.config()))
	must(t, err)
	provider, err := oidc.NewProvider(oidc.ClientContext(t.Context(), client), issuer)
	must(t, err)
	verified, err := provider.Verifier(&oidc.Config{ClientID: "cloud"}).Verify(t.Context(), token)
	if err != nil {
		return "", err
	}
	return verified.Subject, nil
}
