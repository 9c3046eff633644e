package custom

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/atoll-dev/atoll/internal/server/catalog"
)

// Load reads the definitions that every workspace is to have, and marks them established.
func Load(files fs.FS) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	names, err := fs.Glob(files, "*.yaml")
	if err != nil {
		return nil, err
	}
	var definitions []*apiextensionsv1.CustomResourceDefinition
	for _, name := range names {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		definition := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.UnmarshalStrict(content, definition); err != nil {
			return nil, fmt.Errorf("reading the built-in definition %s: %w", name, err)
		}
		if len(definition.Spec.Versions) > 1 {
			// Upstream's only way to convert is a webhook. This one is a Converter, and is never dialled.
			definition.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
				ClientConfig: &apiextensionsv1.WebhookClientConfig{URL: new("https://hub")}, ConversionReviewVersions: []string{"v1"},
			}}
		}
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(definition)
		definition.UID = types.UID(definition.Name)
		catalog.Establish(definition)
		definitions = append(definitions, definition)
	}
	return definitions, nil
}

// Converter returns the JSON of an object of a built-in definition in another version.
type Converter func(object []byte, apiVersion string) ([]byte, error)

func (c Converter) clients(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	return &webhook.AuthenticationInfoResolverDelegator{ClientConfigForFunc: func(string) (*rest.Config, error) { return &rest.Config{Transport: c}, nil }}
}

// RoundTrip answers a ConversionReview in process.
func (c Converter) RoundTrip(r *http.Request) (*http.Response, error) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		return nil, err
	}
	response := &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, object := range review.Request.Objects {
		converted, err := c(object.Raw, review.Request.DesiredAPIVersion)
		if err != nil {
			response.Result = metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
			break
		}
		response.ConvertedObjects = append(response.ConvertedObjects, runtime.RawExtension{Raw: converted})
	}
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", runtime.ContentTypeJSON)
	err := json.NewEncoder(answer).Encode(apiextensionsv1.ConversionReview{TypeMeta: review.TypeMeta, Response: response})
	return answer.Result(), err
}
