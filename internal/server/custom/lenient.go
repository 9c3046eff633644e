package custom

import (
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// lenientCodec reads an object of a version or a kind that an exported schema no longer has as one of its storage
// version. A consumer with such objects stays on its old schema, and must not break its provider's list of all.
type lenientCodec struct {
	runtime.Codec

	definition *apiextensionsv1.CustomResourceDefinition
}

func (c lenientCodec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	object, kind, err := c.Codec.Decode(data, defaults, into)
	if err != nil {
		return object, kind, err
	}
	kind.Kind = c.definition.Spec.Names.Kind
	if _, unknown := apihelpers.GetSchemaForVersion(c.definition, kind.Version); unknown != nil {
		kind.Version, err = apihelpers.GetCRDStorageVersion(c.definition)
	}
	object.GetObjectKind().SetGroupVersionKind(*kind)
	return object, kind, err
}
