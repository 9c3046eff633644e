package load

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/atoll-dev/atoll/internal/cli/client"
)

const (
	// Flooders is how many requests a flood keeps under way.
	Flooders = 200
	// A tenant has this many ConfigMaps of 1 KiB, which its requests get, update and list.
	objects = 100
)

// Tenant is a user with no rights beyond its workspace, and a connection of its own.
type Tenant struct {
	// Served counts the requests of its floods that have succeeded.
	Served atomic.Int64

	http *http.Client
	url  string
}

// NewTenant sets a tenant up in an empty workspace.
func NewTenant(ctx context.Context, w *client.Workspace) (*Tenant, error) {
	const own = metav1.NamespaceDefault
	for i := range objects {
		configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("c-", i)}, Data: map[string]string{"data": strings.Repeat("x", 1024)}}
		if _, err := w.Kube.CoreV1().ConfigMaps(own).Create(ctx, configMap, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	if _, err := w.Kube.RbacV1().RoleBindings(own).Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "edit"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: own, Name: "default"}},
	}, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	token, err := w.Kube.CoreV1().ServiceAccounts(own).CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	config := rest.AnonymousClientConfig(w.Config)
	// A configuration with a proxy function shares no connection.
	config.BearerToken, config.Proxy = token.Status.Token, http.ProxyURL(nil)
	t := &Tenant{url: w.URL() + "/api/v1/namespaces/" + own + "/configmaps"}
	t.http, err = rest.HTTPClientFor(config)
	return t, err
}

// Request makes the nth request of a mix: of ten, one lists, four update and five get. It decodes nothing, and retries nothing.
func (t *Tenant) Request(ctx context.Context, n int) (status int, err error) {
	method, url, body := http.MethodGet, fmt.Sprint(t.url, "/c-", n%objects), ""
	switch {
	case n%10 == 0:
		url = t.url
	case n%2 == 0:
		method, body = http.MethodPatch, fmt.Sprintf(`{"data": {"at": "%d"}}`, time.Now().UnixNano())
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := t.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// Flood keeps many requests under way, and ignores Retry-After, until stop is called.
func (t *Tenant) Flood(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	var sent atomic.Int64
	for range Flooders {
		running.Go(func() {
			for ctx.Err() == nil {
				if status, _ := t.Request(ctx, int(sent.Add(1))); status == http.StatusOK {
					t.Served.Add(1)
				}
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}
