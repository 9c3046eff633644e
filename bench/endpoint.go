package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// endpoint is a workspace or a kube-apiserver. Its client decodes no answer and asks for no compression, so that
// the cores are left to the servers.
type endpoint struct {
	url    string
	client *http.Client
}

func newEndpoint(config *rest.Config) (endpoint, error) {
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	client, err := rest.HTTPClientFor(config)
	return endpoint{config.Host, client}, err
}

// child returns the endpoint of a workspace inside this one.
func (e endpoint) child(name string) endpoint { return endpoint{e.url + ":" + name, e.client} }

// refusedError is an answer that is no success.
type refusedError struct {
	code int
	body []byte
}

func (e refusedError) Error() string { return fmt.Sprintf("status %d: %q", e.code, e.body) }

// open sends a request, and returns the body of a successful answer.
func (e endpoint) open(ctx context.Context, method, path, format string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", format)
	request.Header.Set("Content-Type", format)
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	reason, _ := io.ReadAll(response.Body)
	return nil, fmt.Errorf("%s %s: %w", method, request.URL, refusedError{response.StatusCode, reason})
}

// call sends a request, and fails unless the answer is long enough to hold the payloads of some objects.
func (e endpoint) call(ctx context.Context, method, path, format string, body []byte, objects int) error {
	answer, err := e.open(ctx, method, path, format, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	length, err := io.Copy(io.Discard, answer)
	if err == nil && int(length) < objects*len(payload["data"]) {
		return fmt.Errorf("%s %s: %d bytes cannot hold %d objects", method, path, length, objects)
	}
	return err
}

func (e endpoint) create(ctx context.Context, k kind, namespace, name string) error {
	body, err := k.encode(name)
	if err != nil {
		return err
	}
	return e.call(ctx, http.MethodPost, k.in(namespace), k.format, body, 1)
}

func (e endpoint) createNamespace(ctx context.Context, name string) error {
	return e.call(ctx, http.MethodPost, "/api/v1/namespaces", runtime.ContentTypeJSON, fmt.Appendf(nil, `{"metadata": {"name": %q}}`, name), 0)
}

// kind is what is created and read, in the encoding that client-go would choose for it.
type kind struct {
	name, api, resource string
	format              string
	encode              func(name string) ([]byte, error)
}

func (k kind) in(namespace string) string {
	return k.api + "/namespaces/" + namespace + "/" + k.resource
}

var (
	builtInKind = kind{"ConfigMap", "/api/v1", "configmaps", runtime.ContentTypeProtobuf, encodeConfigMap}
	customKind  = kind{"Custom resource", "/apis/example.com/v1", "widgets", runtime.ContentTypeJSON, encodeWidget}
)

func encodeConfigMap(name string) ([]byte, error) {
	return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: metav1.ObjectMeta{Name: name}, Data: payload,
	})
}

func encodeWidget(name string) ([]byte, error) {
	return fmt.Appendf(nil, `{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": %q}, "spec": {"data": %q}}`, name, payload["data"]), nil
}
