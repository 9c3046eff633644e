package cloud

import (
	"encoding/json"
	"fmt"
	"strings"

	strictjson "sigs.k8s.io/json"
)

// ReadSpec decodes a providerSpec. An unknown field in an entry of a list is an error, since a statement
// with a misspelt condition would grant more than was meant.
func ReadSpec[T any](raw json.RawMessage) (T, error) {
	var spec T
	unknown, err := strictjson.UnmarshalStrict(raw, &spec)
	for _, field := range unknown {
		if strings.Contains(field.Error(), "].") {
			err = field
		}
	}
	if err != nil {
		return spec, fmt.Errorf("spec.providerSpec: %w", err)
	}
	return spec, nil
}

// UnknownFields returns an error for each field of a providerSpec that T does not have.
func UnknownFields[T any](raw json.RawMessage) []error {
	// ReadSpec reports what cannot be decoded.
	unknown, _ := strictjson.UnmarshalStrict(raw, new(T))
	return unknown
}

// Pick returns some keys of a root Secret, and fails if a required one is missing or empty.
func Pick(root Data, required []string, optional ...string) (Data, error) {
	picked := Data{}
	for _, key := range required {
		if strings.TrimSpace(string(root[key])) == "" {
			return nil, fmt.Errorf("it has no %s", key)
		}
		picked[key] = root[key]
	}
	for _, key := range optional {
		if value, ok := root[key]; ok {
			picked[key] = value
		}
	}
	return picked, nil
}

// Cut returns at most the first n bytes of a name.
func Cut(name string, n int) string { return name[:min(len(name), n)] }
