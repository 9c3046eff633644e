package e2e

import (
	"encoding/base64"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/atoll-dev/atoll/test/rig"
)

// ownedBy makes an object a dependent of another, which blocks that one's deletion in the foreground.
func (s *shell) ownedBy(dependent string, owners ...string) {
	s.t.Helper()
	var references string
	for _, owner := range owners {
		references += s.kubectl("get", owner, "-o", `go-template=,{"apiVersion":"{{.apiVersion}}","kind":"{{.kind}}","name":"{{.metadata.name}}","uid":"{{.metadata.uid}}","blockOwnerDeletion":true}`)
	}
	s.patch(dependent, `{"metadata":{"ownerReferences":[`+references[1:]+`]}}`, "--type=merge")
}

func (s *shell) createConfigMaps(names ...string) {
	s.t.Helper()
	for _, name := range names {
		_, err := s.client().CoreV1().ConfigMaps("default").Create(s.t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		must(s.t, err)
	}
}

const (
	holdIt  = `{"metadata":{"finalizers":["example.com/hold"]}}`
	letItGo = `{"metadata":{"finalizers":null}}`
)

func TestGarbageIsCollectedInTheBackgroundWhileAnotherOwnerKeepsIt(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.createConfigMaps("owner", "second", "child", "grandchild", "shared")
	s.ownedBy("configmap/child", "configmap/owner")
	s.ownedBy("configmap/grandchild", "configmap/child")
	s.ownedBy("configmap/shared", "configmap/owner", "configmap/second")
	s.apply("apiVersion: v1\nkind: Secret\nmetadata: {name: doubtful, ownerReferences: [{apiVersion: unknown.example.com/v1, kind: Thing, name: x, uid: some-uid}]}")

	s.kubectl("delete", "configmap/owner")
	s.awaitGone("configmap/child", "configmap/grandchild")
	s.awaitField("configmap/shared", ".metadata.ownerReferences[*].name", "second")
	s.kubectl("get", "secret/doubtful")
}

func TestForegroundDeletionWaitsForDependentsAndOrphaningKeepsThem(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.createConfigMaps("owner", "child", "grandchild", "parent", "orphan", "yin", "yang")
	s.ownedBy("configmap/child", "configmap/owner")
	s.ownedBy("configmap/grandchild", "configmap/child")
	s.patch("configmap/grandchild", holdIt, "--type=merge")
	s.kubectl("delete", "configmap/owner", "--cascade=foreground", "--wait=false")
	s.awaitField("configmap/grandchild", ".metadata.deletionGracePeriodSeconds", "0")
	s.kubectl("get", "configmap/owner", "configmap/child")
	s.patch("configmap/grandchild", letItGo, "--type=merge")
	s.awaitGone("configmap/owner", "configmap/child")

	s.ownedBy("configmap/orphan", "configmap/parent")
	s.kubectl("delete", "configmap/parent", "--cascade=orphan")
	s.has("configmap/orphan", ".metadata.ownerReferences", "")

	s.ownedBy("configmap/yin", "configmap/yang")
	s.ownedBy("configmap/yang", "configmap/yin")
	s.kubectl("delete", "configmap/yin", "--cascade=foreground")
	s.awaitGone("configmap/yang")
}

func TestANamespaceIsEmptiedBeforeItGoesAndSaysWhatRemains(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.define(widgetsYAML("type: integer"))
	s.kubectl("create", "namespace", "shop")
	shop := s.in("shop")
	shop.apply(documents(widgetYAML("w", "1"), configMapYAML("held", "a: b")))
	shop.kubectl("run", "stranded", "--image=x", `--overrides={"spec":{"nodeName":"nowhere"}}`)
	shop.patch("configmap/held", holdIt, "--type=merge")

	s.kubectl("delete", "namespace/shop", "--wait=false")
	s.awaitField("namespace/shop", `.status.conditions[?(@.type=="NamespaceContentRemaining")].message`, "Some resources are remaining: configmaps. has 1 resource instances")
	shop.tryKubectl("create", "configmap", "late").fails(t, "being terminated")
	shop.patch("configmap/held", letItGo, "--type=merge")
	s.awaitGone("namespace/shop")
	shop.tryKubectl("create", "configmap", "late").fails(t, `namespaces "shop" not found`)
	s.tryKubectl("delete", "namespace/default").fails(t, "may not be deleted")
}

func TestATokenSecretIsFilledAndGoesWithItsAccount(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.apply("apiVersion: v1\nkind: Secret\ntype: kubernetes.io/service-account-token\nmetadata: {name: robot, annotations: {kubernetes.io/service-account.name: robot}}")
	s.kubectl("create", "serviceaccount", "robot")
	s.awaitField("secret/robot", ".data.namespace", base64.StdEncoding.EncodeToString([]byte("default")))
	token, err := base64.StdEncoding.DecodeString(s.get("secret/robot", ".data.token"))
	must(t, err)
	contains(t, inWorkspace(t, s.hub, s.path, string(token)).kubectl("auth", "whoami"), "system:serviceaccount:default:robot")
	s.kubectl("delete", "serviceaccount/robot")
	s.awaitGone("secret/robot")
}

func TestRolesAggregateInTheirOwnWorkspace(t *testing.T) {
	t.Parallel()
	s, other := newWorkspace(t), newWorkspace(t)
	const verbs = `.rules[?(@.resources[0]=="widgets")].verbs[0]`
	s.apply("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}\n" +
		"rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get]}]")
	s.awaitField("clusterrole/admin", verbs, "get")
	other.has("clusterrole/admin", verbs, "")
	s.kubectl("delete", "clusterrole/widgets")
	s.awaitField("clusterrole/admin", verbs, "")
}

func TestAQuotaHoldsUnderConcurrentCreatesAndCountsCustomResources(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.define(widgetsYAML("type: integer"))
	s.kubectl("create", "quota", "limits", "--hard=secrets=5,count/widgets.example.com=1")
	var created atomic.Int32
	var writers sync.WaitGroup
	secrets := s.client().CoreV1().Secrets("default")
	for i := range 40 {
		writers.Go(func() {
			_, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", i)}}, metav1.CreateOptions{})
			if err == nil {
				created.Add(1)
			} else if !apierrors.IsForbidden(err) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	equal(t, "secrets created", created.Load(), 5)
	s.awaitField("quota/limits", ".status.used.secrets", "5")

	s.apply(widgetYAML("a", "1"))
	s.tryApply(widgetYAML("b", "1")).fails(t, "exceeded quota")
	s.kubectl("delete", "widget/a")
	s.apply(widgetYAML("b", "1"))
}

func TestAPodGetsItsLimitsAndItsAccount(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.apply("apiVersion: v1\nkind: LimitRange\nmetadata: {name: small}\nspec: {limits: [{type: Container, default: {cpu: 100m}, max: {cpu: 1}}]}")
	s.kubectl("run", "plain", "--image=x")
	s.has("pod/plain", ".spec.containers[0].resources.limits.cpu", "100m")
	s.has("pod/plain", ".spec.serviceAccountName", "default")
	contains(t, s.get("pod/plain", ".spec.volumes[0].name"), "kube-api-access")
	s.tryKubectl("run", "big", "--image=x", `--overrides={"spec":{"containers":[{"name":"c","image":"x","resources":{"limits":{"cpu":"2"}}}]}}`).fails(t, "maximum cpu usage")
	s.tryKubectl("run", "nobody", "--image=x", `--overrides={"spec":{"serviceAccountName":"missing"}}`).fails(t, `serviceaccount "missing" not found`)

	other := newWorkspace(t)
	other.kubectl("run", "plain", "--image=x")
	other.has("pod/plain", ".spec.containers[0].resources.limits", "")
}

func TestAnEventIsServedByBothAPIsAndExpires(t *testing.T) {
	t.Parallel()
	const event = "{apiVersion: v1, kind: Event, metadata: {name: once}, involvedObject: {namespace: default}, message: hello}"
	s := newWorkspace(t)
	s.apply(event)
	s.has("events.events.k8s.io/once", ".note", "hello")

	hasty := inWorkspace(t, ownHub(t, rig.HubOptions{Flags: []string{"--event-ttl=1s"}}), "root", "")
	hasty.apply(event)
	hasty.awaitGone("event/once")
}
