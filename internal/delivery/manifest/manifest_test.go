package manifest_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
	"pgregory.net/rapid"

	"github.com/atoll-dev/atoll/internal/delivery/manifest"
	"github.com/atoll-dev/atoll/internal/delivery/stamp"
)

func owner() stamp.Owner { return stamp.Owner{Hub: "hub", Workspace: "ws"} }

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

func made(t interface{ Fatal(...any) }, maker *manifest.Maker, object *unstructured.Unstructured) *manifest.Manifest {
	m, err := maker.Make(object, owner(), "origin")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// unstamped returns a manifest's body without what every copy has.
func unstamped(m *manifest.Manifest) map[string]any {
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(m.Body)}
	annotations := object.GetAnnotations()
	for _, key := range []string{stamp.Annotation, stamp.HashAnnotation, stamp.OriginsAnnotation} {
		delete(annotations, key)
	}
	object.SetAnnotations(nil)
	object.SetLabels(nil)
	if len(annotations) > 0 {
		object.SetAnnotations(annotations)
	}
	if len(m.Labels()) > 0 {
		object.SetLabels(m.Labels())
	}
	return object.Object
}

func TestOnlyWhatTheUserChoseTravels(t *testing.T) {
	tests := map[string]struct{ stored, want string }{
		"bookkeeping stays home": {`
apiVersion: v1
kind: ConfigMap
metadata:
  name: x
  uid: u
  resourceVersion: "7"
  creationTimestamp: "2026-01-01T00:00:00Z"
  finalizers: [a.example/b]
  ownerReferences: [{apiVersion: v1, kind: Secret, name: s, uid: v}]
  labels: {app: web, kcp.io/x: "y", fleet.atoll.dev/hub: other}
  annotations: {note: "", kubectl.kubernetes.io/last-applied-configuration: "{}", internal.kcp.io/x: "y"}
data: {empty: "", replicas: "1"}`, `
apiVersion: v1
kind: ConfigMap
metadata: {name: x, labels: {app: web}, annotations: {note: ""}}
data: {empty: "", replicas: "1"}`},

		"defaults stay home, but one replica, a false pointer and an empty volume travel": {`
apiVersion: apps/v1
kind: Deployment
metadata: {name: x, annotations: {deployment.kubernetes.io/revision: "3"}}
spec:
  replicas: 1
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
  selector: {matchLabels: {a: b}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  template:
    metadata: {labels: {a: b}}
    spec:
      automountServiceAccountToken: false
      dnsPolicy: ClusterFirst
      securityContext: {}
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
      - {name: a, image: "a:1", imagePullPolicy: IfNotPresent, resources: {}, ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]}
      - {name: b, image: "b:latest", imagePullPolicy: IfNotPresent}
status: {replicas: 1}`, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: x}
spec:
  replicas: 1
  selector: {matchLabels: {a: b}}
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    metadata: {labels: {a: b}}
    spec:
      automountServiceAccountToken: false
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
      - {name: a, image: "a:1", ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}
      - {name: b, image: "b:latest", imagePullPolicy: IfNotPresent}`},

		"only a chosen node port travels": {`
apiVersion: v1
kind: Service
metadata:
  name: x
  managedFields:
  - {manager: kubectl, operation: Update, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":80,"protocol":"TCP"}': {"f:nodePort": {}}}}}}
spec:
  type: NodePort
  clusterIP: 10.0.0.9
  clusterIPs: [10.0.0.9]
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  ports:
  - {name: a, port: 80, protocol: TCP, targetPort: 80, nodePort: 31000}
  - {name: b, port: 81, protocol: TCP, targetPort: 8081, nodePort: 32123}`, `
apiVersion: v1
kind: Service
metadata: {name: x}
spec:
  type: NodePort
  ports: [{name: a, port: 80, nodePort: 31000}, {name: b, port: 81, targetPort: 8081}]`},

		"a chosen cluster IP travels": {`
apiVersion: v1
kind: Service
metadata: {name: x, managedFields: [{manager: kubectl, operation: Apply, fieldsV1: {"f:spec": {"f:clusterIP": {}}}}]}
spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9]}`, `
apiVersion: v1
kind: Service
metadata: {name: x}
spec: {clusterIP: 10.0.0.9}`},

		"a headless service stays headless, whoever owns the field": {
			`{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {clusterIP: None, clusterIPs: [None]}}`,
			`{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {clusterIP: None}}`},

		"a Job loses the selector that was made from its UID": {`
apiVersion: batch/v1
kind: Job
metadata: {name: x, uid: u, labels: {app: a, job-name: x, batch.kubernetes.io/controller-uid: u}}
spec:
  ttlSecondsAfterFinished: 0
  selector: {matchLabels: {batch.kubernetes.io/controller-uid: u}}
  template:
    metadata: {labels: {app: a, job-name: x, controller-uid: u, batch.kubernetes.io/job-name: x, batch.kubernetes.io/controller-uid: u}}
    spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}`, `
apiVersion: batch/v1
kind: Job
metadata: {name: x, labels: {app: a}, annotations: {fleet.atoll.dev/run: u}}
spec:
  ttlSecondsAfterFinished: 0
  template:
    metadata: {labels: {app: a}}
    spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}`},

		"a Pod loses the token volume that admission gave it": {`
apiVersion: v1
kind: Pod
metadata: {name: x}
spec:
  serviceAccountName: default
  serviceAccount: default
  priority: 0
  volumes: [{name: kube-api-access-abcde, projected: {sources: []}}]
  containers: [{name: a, image: "a:1", volumeMounts: [{name: kube-api-access-abcde, mountPath: /token}]}]`, `
apiVersion: v1
kind: Pod
metadata: {name: x}
spec: {containers: [{name: a, image: "a:1"}]}`},

		"a token Secret travels empty": {`
apiVersion: v1
kind: Secret
metadata: {name: x, annotations: {kubernetes.io/service-account.name: a, kubernetes.io/service-account.uid: u}}
type: kubernetes.io/service-account-token
data: {token: c2VjcmV0}`, `
apiVersion: v1
kind: Secret
metadata: {name: x, annotations: {kubernetes.io/service-account.name: a}}
type: kubernetes.io/service-account-token`},

		"an account loses its tokens, and lists its pull secrets": {
			`{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}, secrets: [{name: a-token-x}, {name: mine}], imagePullSecrets: [{name: p}]}`,
			`{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, annotations: {fleet.atoll.dev/pull-secrets: p}}, secrets: [{name: mine}], imagePullSecrets: [{name: p}]}`},

		"a claim loses the volume that a controller bound it to": {
			`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x, annotations: {pv.kubernetes.io/bound-by-controller: "yes"}}, spec: {volumeName: v, storageClassName: ""}}`,
			`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x}, spec: {storageClassName: ""}}`},

		"a kind without a schema travels as it is": {
			`{apiVersion: example.com/v1, kind: Widget, metadata: {name: x}, spec: {size: 0, parts: [a]}, status: {ok: true}}`,
			`{apiVersion: example.com/v1, kind: Widget, metadata: {name: x}, spec: {size: 0, parts: [a]}}`},
	}
	maker := manifest.NewMaker()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			stored := parse(t, test.stored)
			m := made(t, maker, stored)
			if diff := cmp.Diff(parse(t, test.want).Object, unstamped(m)); diff != "" {
				t.Errorf("the content differs (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(parse(t, test.stored), stored); diff != "" {
				t.Errorf("the stored object was changed:\n%s", diff)
			}
			if !owner().Made(m.Kind.GroupKind(), &unstructured.Unstructured{Object: m.Body}) {
				t.Error("the content does not bear its owner's stamp")
			}
		})
	}
}

func TestACopyThatIsPlacedAgainKeepsItsOrigins(t *testing.T) {
	maker := manifest.NewMaker()
	first := made(t, maker, parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}`))
	second, err := maker.Make(&unstructured.Unstructured{Object: first.Body}, stamp.Owner{Hub: "hub", Workspace: "next"}, "relay")
	if err != nil {
		t.Fatal(err)
	}
	if got := second.Annotation(stamp.OriginsAnnotation); got != "origin,relay" {
		t.Errorf("origins = %q", got)
	}
}

func TestWhatNoApplyAcceptsIsAnError(t *testing.T) {
	pod := parse(t, `{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: a, env: [{name: A, value: "1"}, {name: A, value: "2"}]}]}}`)
	if _, err := manifest.NewMaker().Make(pod, owner(), "origin"); err == nil || !strings.Contains(err.Error(), "duplicate") {
		t.Errorf("want an error about the duplicate, got %v", err)
	}
}

func deployments() *rapid.Generator[*appsv1.Deployment] {
	return rapid.Custom(func(t *rapid.T) *appsv1.Deployment {
		d := &appsv1.Deployment{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: metav1.ObjectMeta{Name: "x"}}
		d.Spec.Replicas = rapid.Ptr(rapid.Int32Range(0, 2), true).Draw(t, "replicas")
		d.Spec.RevisionHistoryLimit = rapid.Ptr(rapid.SampledFrom([]int32{0, 10}), true).Draw(t, "history")
		d.Spec.Strategy.Type = rapid.SampledFrom([]appsv1.DeploymentStrategyType{"", "RollingUpdate", "Recreate"}).Draw(t, "strategy")
		d.Spec.Template.Spec.TerminationGracePeriodSeconds = rapid.Ptr(rapid.SampledFrom([]int64{0, 30}), true).Draw(t, "grace")
		d.Spec.Template.Spec.Containers = []corev1.Container{{
			Name:            "a",
			Image:           rapid.SampledFrom([]string{"a", "a:1", "a:latest"}).Draw(t, "image"),
			ImagePullPolicy: rapid.SampledFrom([]corev1.PullPolicy{"", "Always", "IfNotPresent"}).Draw(t, "pull"),
			Ports:           []corev1.ContainerPort{{ContainerPort: 80, Protocol: rapid.SampledFrom([]corev1.Protocol{"", "TCP", "UDP"}).Draw(t, "protocol")}},
		}}
		appsdefaults.SetObjectDefaults_Deployment(d)
		return d
	})
}

func toUnstructured(t *rapid.T, d *appsv1.Deployment) *unstructured.Unstructured {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(d)
	if err != nil {
		t.Fatal(err)
	}
	return &unstructured.Unstructured{Object: content}
}

func TestAMembersDefaultingRestoresTheHubsObject(t *testing.T) {
	maker := manifest.NewMaker()
	rapid.Check(t, func(t *rapid.T) {
		stored := deployments().Draw(t, "deployment")
		onMember := &appsv1.Deployment{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(made(t, maker, toUnstructured(t, stored)).Body, onMember); err != nil {
			t.Fatal(err)
		}
		appsdefaults.SetObjectDefaults_Deployment(onMember)
		if diff := cmp.Diff(stored.Spec, onMember.Spec); diff != "" {
			t.Fatalf("the member's spec differs:\n%s", diff)
		}
	})
}

func TestTheHashFollowsTheSpecAndNothingElse(t *testing.T) {
	maker := manifest.NewMaker()
	rapid.Check(t, func(t *rapid.T) {
		a, b := deployments().Draw(t, "a"), deployments().Draw(t, "b")
		if rapid.Bool().Draw(t, "same") {
			b = a.DeepCopy()
		}
		b.UID, b.ResourceVersion, b.Generation, b.Status.Replicas = "other", "9", 4, 3
		same := made(t, maker, toUnstructured(t, a)).Hash == made(t, maker, toUnstructured(t, b)).Hash
		if same != cmp.Equal(a.Spec, b.Spec) {
			t.Fatalf("equal hashes: %v, for specs that differ by:\n%s", same, cmp.Diff(a.Spec, b.Spec))
		}
	})
}
