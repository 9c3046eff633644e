package console

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/console/session"
	"github.com/atoll-dev/atoll/internal/shape"
)

// An answer may be a tenant's own server's, so all are bounded: lists and live views, and single objects.
const (
	maxAnswer = 64 << 20
	maxObject = 4 << 20
	// objectWeight is the least that a JSON object counts for, since an empty one takes memory too.
	objectWeight = 64
)

// api is one Kubernetes API as one user sees it: a workspace, an export's consumers, or a member.
type api struct {
	hub     http.RoundTripper
	session session.Session
	// browser is the request on whose behalf it asks.
	browser *http.Request
	base    []string
}

func (a api) workspace(path string) api {
	a.base = []string{"clusters", path}
	return a
}

func (a api) member(cluster string) api {
	a.base = append(a.base[:len(a.base):len(a.base)], append(resourcePath(fleetv1.ClusterResource, "", cluster), "proxy")...)
	return a
}

// call is one request. Each element of its path is one segment, whatever a user has put in it.
type call struct {
	path   []string
	query  url.Values
	accept string
	// limit is in bytes. The default is maxAnswer.
	limit int
	// body makes it a POST.
	body any
}

func route(path string) []string { return strings.Split(strings.TrimPrefix(path, "/"), "/") }

// resourcePath returns the path of a collection, or with a name of one object.
func resourcePath(resource schema.GroupVersionResource, namespace, name string) []string {
	path := []string{"apis", resource.Group, resource.Version}
	if resource.Group == "" {
		path = []string{"api", resource.Version}
	}
	if namespace != "" {
		path = append(path, "namespaces", namespace)
	}
	if path = append(path, resource.Resource); name != "" {
		path = append(path, name)
	}
	return path
}

// ask makes a call and decodes its answer.
func ask[T any](ctx context.Context, a api, c call) (answer T, err error) {
	request, err := a.request(ctx, c)
	if err != nil {
		return answer, err
	}
	response, err := a.hub.RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	limit := cmp.Or(c.limit, maxAnswer)
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	switch {
	case ctx.Err() != nil:
		return answer, errors.New("no answer came in time")
	case err != nil:
		return answer, err
	case max(len(body), objectWeight*bytes.Count(body, []byte("{"))) > limit:
		return answer, fmt.Errorf("the answer would take more than %d MiB", limit>>20)
	case response.StatusCode >= http.StatusMultipleChoices:
		return answer, refusalIn(response.StatusCode, body)
	}
	if err = shape.CheckJSON(body); err == nil {
		err = utiljson.Unmarshal(body, &answer)
	}
	if err != nil {
		return answer, fmt.Errorf("reading the answer: %w", err)
	}
	return answer, nil
}

// list returns all objects of a resource, in every namespace.
func list[T any](ctx context.Context, a api, resource schema.GroupVersionResource) ([]T, error) {
	answer, err := ask[items[T]](ctx, a, call{path: resourcePath(resource, "", "")})
	return answer.Items, err
}

type items[T any] struct {
	metav1.ListMeta `json:"metadata"`
	Items           []T `json:"items"`
}

func (a api) request(ctx context.Context, c call) (*http.Request, error) {
	address := url.URL{Scheme: "https", Host: a.browser.Host, RawQuery: c.query.Encode()}
	for _, segment := range append(a.base[:len(a.base):len(a.base)], c.path...) {
		if problems := rest.IsValidPathSegmentName(segment); len(problems) > 0 {
			return nil, refusal(http.StatusBadRequest, "%q is no name: it %s", segment, problems[0])
		}
		address.Path += "/" + segment
	}
	method, body := http.MethodGet, io.Reader(nil)
	if c.body != nil {
		encoded, err := json.Marshal(c.body)
		if err != nil {
			return nil, err
		}
		method, body = http.MethodPost, bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, a.session.Header.Clone())
	request.Header.Set("Accept", strings.TrimPrefix(c.accept+",application/json", ","))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "atoll-console")
	request.RemoteAddr, request.TLS = a.browser.RemoteAddr, &tls.ConnectionState{}
	request.TLS.PeerCertificates, err = x509.ParseCertificates(bytes.Join(a.session.Certificates, nil))
	return request, err
}

func refusalIn(code int, body []byte) error {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		status.Message = strings.TrimSpace(http.StatusText(code) + ": " + string(body))
	}
	return refusal(code, "%s", clip(status.Message))
}

func refusal(code int, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: fmt.Sprintf(format, args...)}}
}

// codeOf returns the HTTP status of a failure. All that is no refusal may pass.
func codeOf(err error) int {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.Status().Code >= http.StatusBadRequest {
		return int(status.Status().Code)
	}
	if errors.Is(err, session.ErrUnknown) {
		return http.StatusUnauthorized
	}
	return http.StatusServiceUnavailable
}

func mayPass(err error) bool {
	return err != nil && (codeOf(err) >= http.StatusInternalServerError || codeOf(err) == http.StatusTooManyRequests)
}
