package credentials_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	credentialsv1 "github.com/atoll-dev/atoll/api/credentials/v1alpha1"
	"github.com/atoll-dev/atoll/internal/credentials"
	"github.com/atoll-dev/atoll/internal/credentials/cloudtest"
	"github.com/atoll-dev/atoll/internal/delivery"
	"github.com/atoll-dev/atoll/internal/egress"
	"github.com/atoll-dev/atoll/internal/member"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
	"github.com/atoll-dev/atoll/internal/store/storetest"
	"github.com/atoll-dev/atoll/internal/teardown"
)

const (
	namespace = "shop"
	patience  = 3 * time.Minute
)

var (
	secrets  = store.Resource{Name: "secrets"}
	requests = store.ResourceOf(requestv1.RequestResource.GroupResource())
	accounts = store.ResourceOf(credentialsv1.AccountResource.GroupResource())
	records  = store.Resource{Group: credentialsv1.GroupName, Name: "identities"}
)

// hub is the feature on the real store and runtime. In the place of the server it has just the rules of
// writing that controllers rely on.
type hub struct {
	t     *testing.T
	store *store.Store
	// allow is the value of --egress-allow.
	allow    []string
	runtime  *reconcile.Runtime
	members  *member.Table
	delivery *delivery.Engine
	teardown *teardown.Table
	// issuer, if set, is that of every workspace's tokens.
	issuer  atomic.Pointer[string]
	kill    func()
	running sync.WaitGroup
}

// workspace is one workspace of a hub, with the namespace "shop".
type workspace struct {
	*hub
	id string
}

func newWorkspace(t *testing.T) workspace {
	t.Parallel()
	h := &hub{t: t, store: storetest.Open(t), allow: []string{"127.0.0.1"}}
	h.start()
	t.Cleanup(h.stop)
	return h.newWorkspace()
}

func (h *hub) newWorkspace() workspace {
	w := workspace{h, storetest.Workspace(h.t, h.store)}
	w.putNamespace(namespace)
	return w
}

func (h *hub) start() {
	dialer, err := egress.NewDialer(h.allow, nil)
	must(h.t, err)
	r := reconcile.New(h.store, h)
	h.members, h.teardown = member.NewTable(r), teardown.NewTable(r)
	h.delivery = delivery.New(r, h.members)
	credentials.Register(r, dialer, h.members, h.delivery, h.teardown)
	ctx, cancel := context.WithCancel(context.Background())
	h.runtime, h.kill = r, cancel
	h.running.Go(func() { r.Run(ctx) })
}

func (h *hub) stop() {
	h.kill()
	h.running.Wait()
}

func (h *hub) restart() {
	h.stop()
	h.start()
}

func (h *hub) rest() {
	h.t.Helper()
	must(h.t, h.runtime.WaitIdle(h.t.Context()))
}

// staysStill checks that running every controller again, and a restart, write nothing and call no cloud.
func (h *hub) staysStill(cloud *cloudtest.Server) {
	h.t.Helper()
	h.rest()
	cloud.TakeCalls()
	revision := h.store.Revision()
	h.runtime.RunEverything()
	h.rest()
	h.restart()
	h.rest()
	equal(h.t, "cloud calls at rest", cloud.TakeCalls(), nil)
	equal(h.t, "writes at rest", h.store.Revision()-revision, 0)
}

// RoundTrip serves the controllers' writes, and each workspace's token issuer.
func (h *hub) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	parts := strings.Split(r.URL.Path, "/")[2:]
	key, resource := store.Key{Workspace: parts[0]}, store.Resource{}
	switch parts[1] {
	case ".well-known":
		fmt.Fprintf(w, `{"issuer": %q}`, *cmp.Or(h.issuer.Load(), new("https://issuer.example/"+key.Workspace)))
		return w.Result(), nil
	case "apis":
		resource.Group, parts = parts[2], parts[4:]
	default:
		parts = parts[3:]
	}
	if parts[0] == "namespaces" {
		key.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "")
	resource.Name, key.Name = parts[0], parts[1]
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if err := h.write(r, resource, key, body); err != nil {
		w.WriteHeader(http.StatusConflict)
	}
	_, err = w.Write(body)
	return w.Result(), err
}

func (h *hub) write(r *http.Request, resource store.Resource, key store.Key, body []byte) error {
	if r.Method == http.MethodDelete {
		var options metav1.DeleteOptions
		must(h.t, json.Unmarshal(body, &options))
		revision, _ := strconv.ParseInt(*options.Preconditions.ResourceVersion, 10, 64)
		_, err := h.store.Delete(r.Context(), resource, key, revision)
		return err
	}
	var object unstructured.Unstructured
	must(h.t, json.Unmarshal(body, &object))
	return h.commit(r.Context(), resource, key.Workspace, &object)
}

// commit stores an object if it has the stored one's version, or removes it if nothing holds its deletion.
func (h *hub) commit(ctx context.Context, resource store.Resource, workspace string, object store.Typed) error {
	key := store.Key{Workspace: workspace, Namespace: object.GetNamespace(), Name: object.GetName()}
	revision, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 {
		_, err := h.store.Delete(ctx, resource, key, revision)
		return err
	}
	if revision == 0 {
		object.SetUID(uuid.NewUUID())
		object.SetCreationTimestamp(metav1.Now())
	}
	object.SetResourceVersion("")
	value, err := json.Marshal(object)
	if err == nil {
		_, err = h.store.Put(ctx, resource, key, value, revision)
	}
	return err
}

// get returns a copy of an object, or nil.
func get[T store.Typed](w workspace, resource store.Resource, namespace, name string) (object T) {
	w.t.Helper()
	must(w.t, w.store.CatchUp(w.t.Context()))
	if stored := w.store.Get(resource, store.Key{Workspace: w.id, Namespace: namespace, Name: name}); stored != nil {
		decoded, err := store.Decode[T](stored)
		must(w.t, err)
		return decoded.DeepCopyObject().(T)
	}
	return object
}

// edit changes an object, which it creates if need be.
func edit[T store.Typed](w workspace, resource store.Resource, namespace, name string, change func(T)) {
	w.t.Helper()
	w.eventually("writing "+name, func() error {
		object := get[T](w, resource, namespace, name)
		if reflect.ValueOf(object).IsNil() {
			object = store.New[T]()
			object.SetNamespace(namespace)
			object.SetName(name)
		}
		change(object)
		return w.commit(w.t.Context(), resource, w.id, object)
	})
}

func (w workspace) putNamespace(name string) {
	edit(w, store.Resource{Name: "namespaces"}, "", name, func(*corev1.Namespace) {})
}

func (w workspace) putSecret(name string, data map[string][]byte) {
	edit(w, secrets, namespace, name, func(s *corev1.Secret) { s.Data = data })
}

func (w workspace) deleteSecret(name string) {
	w.rest()
	storetest.Delete(w.t, w.store, secrets, store.Key{Workspace: w.id, Namespace: namespace, Name: name})
}

func (w workspace) secret(name string) *corev1.Secret {
	return get[*corev1.Secret](w, secrets, namespace, name)
}

// value returns one key of a Secret, or "".
func (w workspace) value(secret, key string) string {
	if s := w.secret(secret); s != nil {
		return string(s.Data[key])
	}
	return ""
}

func (w workspace) keyID(secret string) string { return w.value(secret, "aws_access_key_id") }

// putAccount sets the spec of the account "default", given as YAML without its braces.
func (w workspace) putAccount(spec string) {
	edit(w, accounts, "", "default", func(a *credentialsv1.CloudAccount) {
		// So long a period puts no identity's check within a test, unless that sets its own.
		a.Spec, a.Generation = credentialsv1.CloudAccountSpec{CheckEvery: &metav1.Duration{Duration: 2_000_000 * time.Hour}}, a.Generation+1
		must(w.t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &a.Spec))
	})
}

const withRoot = "secretRef: {namespace: shop, name: root}, "

// onAWS gives the workspace an account in a new cloud.
func (w workspace) onAWS(spec string) *cloudtest.AWS {
	cloud := cloudtest.NewAWS(w.t)
	w.putSecret("root", cloud.Root())
	w.putAccount(awsAt(cloud.URL) + spec)
	return cloud
}

func awsAt(address string) string {
	return fmt.Sprintf("platform: AWS, infrastructureName: shop, endpoints: {iam: %q, sts: %[1]q}, ", address) + withRoot
}

func (w workspace) onGCP(spec string) *cloudtest.GCP {
	cloud := cloudtest.NewGCP(w.t)
	w.putSecret("root", cloud.Root())
	w.putAccount(gcpAt(cloud.URL) + spec)
	return cloud
}

func gcpAt(address string) string {
	return fmt.Sprintf("platform: GCP, endpoints: {iam: %q, resourceManager: %[1]q, serviceUsage: %[1]q}, ", address) + withRoot
}

// request sets a request's providerSpec, and other fields of its spec. Its Secret has its name.
func (w workspace) request(name, provider string, more ...string) {
	edit(w, requests, namespace, name, func(r *requestv1.CredentialsRequest) {
		r.Spec, r.Generation = requestv1.CredentialsRequestSpec{SecretRef: corev1.ObjectReference{Namespace: namespace, Name: name}}, r.Generation+1
		must(w.t, yaml.Unmarshal(fmt.Appendf(nil, "{providerSpec: {%s}, %s}", provider, strings.Join(more, ", ")), &r.Spec))
	})
}

func allowing(actions ...string) string {
	return `kind: AWSProviderSpec, statementEntries: [{effect: Allow, resource: "*", action: ["` + strings.Join(actions, `", "`) + `"]}]`
}

// manyActions returns actions of 25 characters each.
func manyActions(service string, count int) (actions []string) {
	for i := range count {
		actions = append(actions, fmt.Sprintf("%.3s:DescribeManyThings%03d", service, i))
	}
	return actions
}

func (w workspace) stored(name string) *requestv1.CredentialsRequest {
	return get[*requestv1.CredentialsRequest](w, requests, namespace, name)
}

func (w workspace) rotate(name string) {
	edit(w, requests, namespace, name, func(r *requestv1.CredentialsRequest) {
		r.Annotations = map[string]string{credentialsv1.RotateAnnotation: string(uuid.NewUUID())}
	})
}

func (w workspace) deleteRequest(name string) {
	edit(w, requests, namespace, name, func(r *requestv1.CredentialsRequest) { r.DeletionTimestamp = new(metav1.Now()) })
}

// dateRecords says when the workspace's identities were begun. The hub must be stopped.
func (w workspace) dateRecords(at time.Time) {
	w.t.Helper()
	must(w.t, w.store.CatchUp(w.t.Context()))
	for _, stored := range w.runtime.View(w.t.Context()).Objects(records, w.id, "") {
		var record unstructured.Unstructured
		value, err := stored.Value()
		must(w.t, err)
		must(w.t, json.Unmarshal(value, &record.Object))
		record.SetCreationTimestamp(metav1.NewTime(at))
		storetest.Put(w.t, w.store, records, w.id, &record)
	}
}

func (w workspace) awaitGone(name string) {
	w.t.Helper()
	w.eventually(name+" is gone", func() error {
		if r := w.stored(name); r != nil {
			return fmt.Errorf("%+v", r.Status)
		}
		return nil
	})
}

// awaitProvisioned waits until a request's present generation is provisioned, with no condition true.
func (w workspace) awaitProvisioned(name string) *requestv1.CredentialsRequest {
	w.t.Helper()
	var r *requestv1.CredentialsRequest
	w.eventually(name+" is provisioned", func() error {
		r = w.stored(name)
		if !r.Status.Provisioned || r.Status.LastSyncGeneration != r.Generation ||
			slices.ContainsFunc(r.Status.Conditions, func(c requestv1.CredentialsRequestCondition) bool { return c.Status == corev1.ConditionTrue }) {
			return fmt.Errorf("%+v", r.Status)
		}
		return nil
	})
	return r
}

// awaitCondition waits until a condition is true with a phrase in its message, and checks provisioned.
func (w workspace) awaitCondition(name, condition, phrase string, provisioned bool) *requestv1.CredentialsRequest {
	w.t.Helper()
	var r *requestv1.CredentialsRequest
	w.eventually(fmt.Sprintf("%s has %s with %q", name, condition, phrase), func() error {
		r = w.stored(name)
		if !slices.ContainsFunc(r.Status.Conditions, func(c requestv1.CredentialsRequestCondition) bool {
			return c.Type == condition && c.Status == corev1.ConditionTrue && strings.Contains(c.Message, phrase)
		}) {
			return fmt.Errorf("%+v", r.Status)
		}
		return nil
	})
	equal(w.t, "provisioned", r.Status.Provisioned, provisioned)
	return r
}

func (w workspace) awaitFailure(name, phrase string) *requestv1.CredentialsRequest {
	w.t.Helper()
	return w.awaitCondition(name, requestv1.ProvisionFailure, phrase, false)
}

// awaitAccount waits until one of the account's conditions has a phrase in its message, and returns its status.
func (w workspace) awaitAccount(condition, phrase string) metav1.ConditionStatus {
	w.t.Helper()
	var found *metav1.Condition
	w.eventually(fmt.Sprintf("the account has %s with %q", condition, phrase), func() error {
		account := get[*credentialsv1.CloudAccount](w, accounts, "", "default")
		if found = meta.FindStatusCondition(account.Status.Conditions, condition); found == nil || !strings.Contains(found.Message, phrase) {
			return fmt.Errorf("%+v", account.Status)
		}
		return nil
	})
	return found.Status
}

func (h *hub) eventually(what string, check func() error) {
	h.t.Helper()
	var last error
	if wait.PollUntilContextTimeout(h.t.Context(), 10*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		h.t.Fatalf("waiting until %s: %v", what, last)
	}
}

func (h *hub) until(what string, holds func() bool) {
	h.t.Helper()
	h.eventually(what, func() error {
		if !holds() {
			return io.ErrNoProgress
		}
		return nil
	})
}

// kinds returns the first words of a cloud's contents.
func kinds(contents []string) string {
	var words []string
	for _, item := range contents {
		words = append(words, strings.Fields(item)[0])
	}
	return strings.Join(words, " ")
}

func on(name string, verdict cloudtest.Verdict) cloudtest.Hook {
	return func(call string) cloudtest.Verdict {
		if call == name {
			return verdict
		}
		return cloudtest.Serve
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

func contains[T string | []byte](t *testing.T, text T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !bytes.Contains([]byte(text), []byte(phrase)) {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}
