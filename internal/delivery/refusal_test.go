package delivery

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func invalid(err *field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "X"}, "x", field.ErrorList{err})
}

func TestAFailureIsToldByWhatCouldCureIt(t *testing.T) {
	tests := map[string]struct {
		err     error
		state   State
		lasting bool
		says    string
	}{
		"no answer":       {errors.New("dial tcp 127.0.0.1:50123"), Pending, false, "no answer"},
		"a conflict":      {apierrors.NewConflict(schema.GroupResource{}, "x", errors.New("newer")), Pending, false, "changed there"},
		"a replaced copy": {invalid(field.Invalid(field.NewPath("metadata", "uid"), "u", "field is immutable")), Pending, false, "changed there"},
		"a busy member":   {apierrors.NewTooManyRequests("later", 1), Pending, false, "busy"},
		"a taken port":    {invalid(field.Invalid(field.NewPath("spec", "ports"), 31000, "provided port is already allocated")), Refused, false, "already allocated"},
		"an immutable":    {invalid(field.Invalid(field.NewPath("spec", "selector"), "a", "field is immutable")), Refused, true, "spec.selector is immutable"},
		"an older member": {apierrors.NewInternalError(errors.New("typed patch: .spec.new: field not declared in schema")), Refused, true, "field .spec.new"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got := explain(schema.GroupKind{Kind: "Service"}, test.err)
			if got.state != test.state || got.lasting != test.lasting || !strings.Contains(got.message, test.says) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestARefusalOfASecretQuotesNothing(t *testing.T) {
	const value = "hunter2"
	for _, err := range []error{
		invalid(field.Invalid(field.NewPath("data").Key("password"), value, "too short")),
		invalid(field.Invalid(field.NewPath("data"), value, "field is immutable")),
		apierrors.NewForbidden(schema.GroupResource{}, "x", errors.New("a webhook dislikes "+value)),
		apierrors.NewInternalError(errors.New(value + ": field not declared in schema")),
		errors.New(value),
	} {
		if message := explain(schema.GroupKind{Kind: "Secret"}, err).message; strings.Contains(message, value) {
			t.Errorf("%q holds the value", message)
		}
	}
}
