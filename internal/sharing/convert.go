package sharing

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	apisv1alpha1 "github.com/atoll-dev/atoll/api/apis/v1alpha1"
	apis "github.com/atoll-dev/atoll/api/apis/v1alpha2"
)

// Convert returns the JSON of an export or a binding in its other version.
func Convert(object []byte, apiVersion string) ([]byte, error) {
	var from metav1.TypeMeta
	if err := json.Unmarshal(object, &from); err != nil {
		return nil, err
	}
	switch up := apiVersion == apis.GroupVersion.String(); {
	case from.Kind == "APIExport" && up:
		return convert(object, (*apisv1alpha1.APIExport).ToV1alpha2)
	case from.Kind == "APIExport":
		return convert(object, apisv1alpha1.ExportFromV1alpha2)
	case from.Kind == "APIBinding" && up:
		return convert(object, (*apisv1alpha1.APIBinding).ToV1alpha2)
	case from.Kind == "APIBinding":
		return convert(object, apisv1alpha1.BindingFromV1alpha2)
	}
	return nil, fmt.Errorf("a %s has no version %s", from.Kind, apiVersion)
}

func convert[From, To any](object []byte, change func(*From) (*To, error)) ([]byte, error) {
	var from From
	if err := json.Unmarshal(object, &from); err != nil {
		return nil, err
	}
	to, err := change(&from)
	if err != nil {
		return nil, err
	}
	return json.Marshal(to)
}
