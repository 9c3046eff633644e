package kinds

import (
	"reflect"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type props = apiextensionsv1.JSONSchemaProps

// schemaOf returns the schema of a kind's Go type. Its status may have any field, so that an object which was
// exported from KubeFed is accepted.
func schemaOf[T any](description string) *props {
	root := describe(reflect.TypeFor[T]())
	root.Description = description
	if _, has := root.Properties["status"]; has {
		root.Properties["status"] = describe(reflect.TypeFor[map[string]any]())
	}
	if len(root.Properties["spec"].Required) > 0 {
		root.Required = append(root.Required, "spec")
	}
	return &root
}

func describe(t reflect.Type) props {
	switch t {
	case reflect.TypeFor[metav1.ObjectMeta]():
		return props{Type: "object"}
	case reflect.TypeFor[metav1.Time]():
		return props{Type: "string", Format: "date-time"}
	case reflect.TypeFor[[]byte]():
		return props{Type: "string", Format: "byte"}
	case reflect.TypeFor[map[string]any]():
		return props{Type: "object", XPreserveUnknownFields: new(true)}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return props{Type: "string"}
	case reflect.Bool:
		return props{Type: "boolean"}
	case reflect.Int32, reflect.Int64:
		return props{Type: "integer", Format: t.Kind().String()}
	case reflect.Slice:
		return props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(describe(t.Elem()))}}
	case reflect.Map:
		return props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(describe(t.Elem()))}}
	case reflect.Struct:
		object := props{Type: "object", Properties: map[string]props{}}
		addFields(&object, t)
		return object
	default:
		return props{XPreserveUnknownFields: new(true)}
	}
}

func addFields(object *props, t reflect.Type) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			addFields(object, field.Type)
			continue
		}
		property := describe(field.Type)
		if values, listed := field.Tag.Lookup("enum"); listed {
			for value := range strings.SplitSeq(values, ",") {
				property.Enum = append(property.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(value))})
			}
		}
		if minimum, err := strconv.ParseFloat(field.Tag.Get("minimum"), 64); err == nil {
			property.Minimum = &minimum
		}
		if object.Properties[name] = property; field.Tag.Get("required") != "" {
			object.Required = append(object.Required, name)
		}
	}
}
