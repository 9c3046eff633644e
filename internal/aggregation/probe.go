package aggregation

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints"
	"k8s.io/client-go/rest"
	"k8s.io/kube-openapi/pkg/handler3"

	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

const (
	probeTimeout = 5 * time.Second
	// A server that answers is asked again after probeInterval, and one that does not after a time that doubles.
	probeInterval         = 30 * time.Second
	firstRetry, lastRetry = 50 * time.Millisecond, 10 * time.Second
	// probedAddresses is how many of a Service's addresses are asked. After one good answer the others have stragglerTime.
	probedAddresses = 16
	stragglerTime   = 250 * time.Millisecond
	// maxDocument bounds what is read of a server's description of itself, and maxResources what is kept of it.
	maxDocument  = 1 << 20
	maxResources = 1000
	// maxWords bounds the verbs, short names and categories of one resource.
	maxWords = 32
)

// finding is what the last probe of a target found.
type finding struct {
	target target
	// unavailable says why the server did not answer, and undiscovered why an answer did not list its resources.
	unavailable, undiscovered string
	resources                 []metav1.APIResource
	openAPI                   string
	// passed are the addresses that answered, which alone get requests.
	passed []string
	// retry is the time until the next probe of a server that failed.
	retry time.Duration
}

// finding returns what is known of an APIService's server as it is named now, and whether anything is.
func (a *Aggregation) finding(pass *reconcile.Pass, workspace string, service *apiService) (finding, bool) {
	found, ok := a.findings.Get(pass, store.Key{Workspace: workspace, Name: service.Name})
	if !ok || found.target != targetOf(workspace, service) {
		return found, false
	}
	present, _ := a.backends.Addresses(pass, found.target.service, found.target.port)
	found.passed = slices.DeleteFunc(slices.Clone(found.passed), func(address string) bool { return !slices.Contains(present, address) })
	if len(found.passed) == 0 && found.unavailable == "" {
		found.unavailable = "none of its present endpoints has answered yet"
	}
	return found, true
}

func (a *Aggregation) probe(pass *reconcile.Pass, key store.Key) error {
	service, exists := a.services.Get(pass, key)
	if !exists || service.Spec.Service == nil {
		return nil
	}
	t := targetOf(key.Workspace, service)
	addresses, missing := a.backends.Addresses(pass, t.service, t.port)
	if missing != nil {
		return nil
	}
	a.failed.Track(pass, key)
	addresses = addresses[:min(len(addresses), probedAddresses)]
	found := a.ask(pass, t, versionOf(service), addresses)
	next := probeInterval
	if len(found.passed) < len(addresses) || found.undiscovered != "" {
		last, _ := a.findings.Peek(key)
		found.retry = min(max(2*last.retry, firstRetry), lastRetry)
		next = found.retry
	}
	a.findings.Put(pass, key, found)
	pass.RunAgainAfter(next)
	return nil
}

// ask returns the answer of the first of some addresses that gives a good one, or else what the first gave.
func (a *Aggregation) ask(ctx context.Context, t target, version schema.GroupVersion, addresses []string) finding {
	l, release, err := a.linkTo(t)
	if err != nil {
		return finding{target: t, unavailable: err.Error()}
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	all := make([]finding, len(addresses))
	var asking sync.WaitGroup
	for i, address := range addresses {
		asking.Go(func() {
			if all[i] = l.describe(ctx, address, version); all[i].unavailable == "" {
				time.AfterFunc(stragglerTime, cancel)
			}
		})
	}
	asking.Wait()
	found := all[max(0, slices.IndexFunc(all, func(f finding) bool { return f.unavailable == "" }))]
	for i, address := range addresses {
		if all[i].unavailable == "" {
			found.passed = append(found.passed, address)
		}
	}
	found.target = t
	return found
}

func (l *link) describe(ctx context.Context, address string, version schema.GroupVersion) (found finding) {
	url := "https://" + address + "/apis/" + version.String()
	body, err := l.get(ctx, url)
	if err != nil {
		return finding{unavailable: fmt.Sprintf("failing or missing response from %s: %s", url, cause(err))}
	}
	if found.resources, err = readResources(body); err != nil {
		return finding{undiscovered: fmt.Sprintf("the answer of %s is no list of resources: %s", url, cause(err))}
	}
	var index handler3.OpenAPIV3Discovery
	if body, err := l.get(ctx, "https://"+address+"/openapi/v3"); err == nil && decode(body, &index) == nil {
		if document, has := index.Paths["apis/"+version.String()]; has {
			sum := sha256.Sum256([]byte(document.ServerRelativeURL))
			found.openAPI = hex.EncodeToString(sum[:16])
		}
	}
	return found
}

func readResources(body io.ReadCloser) ([]metav1.APIResource, error) {
	// Each entry costs far more than its shortest text, so they are counted first.
	var list struct {
		Kind      string            `json:"kind"`
		Resources []json.RawMessage `json:"resources"`
	}
	if err := decode(body, &list); err != nil {
		return nil, err
	}
	if list.Kind != "APIResourceList" && list.Resources == nil {
		return nil, errors.New("it is of another kind")
	}
	if len(list.Resources) > maxResources {
		return nil, fmt.Errorf("it has more than %d", maxResources)
	}
	resources := make([]metav1.APIResource, len(list.Resources))
	for i, text := range list.Resources {
		if err := json.Unmarshal(text, &resources[i]); err != nil {
			return nil, err
		}
		r := resources[i]
		if name, _, _ := strings.Cut(r.Name, "/"); name == "" || len(rest.IsValidPathSegmentName(name)) > 0 {
			return nil, fmt.Errorf("%.100q cannot be the name of a resource", r.Name)
		}
		if len(r.Verbs)+len(r.ShortNames)+len(r.Categories) > maxWords {
			return nil, fmt.Errorf("%.100s has more than %d verbs, short names and categories", r.Name, maxWords)
		}
	}
	_, err := endpoints.ConvertGroupVersionIntoToDiscovery(resources)
	return resources, err
}

// get asks as the user that Kubernetes' own aggregator does, whom a stock server need not look up.
func (l *link) get(ctx context.Context, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	setCaller(request.Header, &user.DefaultInfo{Name: "system:kube-aggregator", Groups: []string{user.SystemPrivilegedGroup}})
	response, err := l.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		_ = response.Body.Close()
		return nil, fmt.Errorf("bad status %d", response.StatusCode)
	}
	return response.Body, nil
}

func decode[T any](body io.ReadCloser, into *T) error {
	defer body.Close()
	return json.NewDecoder(http.MaxBytesReader(nil, body, maxDocument)).Decode(into)
}

// cause words a failure the same way each time, without the port that it was dialled from, and briefly.
func cause(err error) string {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		// The detail has the present time.
		invalid.Detail = ""
		err = invalid
	}
	return fmt.Sprintf("%.500s", err)
}
