package member

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// Client makes requests for one kind on a member, in one namespace or in all. It is cheap to make.
type Client struct {
	rest      *rest.RESTClient
	kind      Kind
	namespace string
}

// NewClient returns a client on a connection. For a built-in kind it asks for protobuf, which costs
// both sides a fraction of what JSON does. What it receives is for NewObject.
func NewClient(connection *Connection, kind Kind, namespace string) (*Client, error) {
	config := connection.Config()
	if scheme.Scheme.Recognizes(kind.GroupVersionKind) {
		config.ContentType = runtime.ContentTypeJSON
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
		config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	} else {
		config = dynamic.ConfigFor(config)
	}
	config.GroupVersion, config.APIPath = new(kind.GroupVersion()), "/apis"
	if kind.Group == "" {
		config.APIPath = "/api"
	}
	client, err := rest.RESTClientFor(config)
	return &Client{rest: client, kind: kind, namespace: namespace}, err
}

// Request begins a request for the client's objects.
func (c *Client) Request(method string) *rest.Request {
	return c.rest.Verb(method).NamespaceIfScoped(c.namespace, c.namespace != "").Resource(c.kind.Resource)
}

// page fetches one page of the objects.
func (c *Client) page(ctx context.Context, options metav1.ListOptions) (page, error) {
	result := c.read(options).Do(ctx)
	if err := result.Error(); err != nil {
		return page{}, err
	}
	body, err := result.Raw()
	return page{size: len(body), decode: result.Get}, err
}

// Watch follows the objects.
func (c *Client) Watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	options.Watch = true
	return c.read(options).Watch(ctx)
}

func (c *Client) read(options metav1.ListOptions) *rest.Request {
	return c.Request(http.MethodGet).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}
