package aws

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

// IAM's limits. Sizes are in characters.
const (
	userInlineSize = 2048
	roleInlineSize = 10240
	managedSize    = 6144
	mostAttached   = 10
)

const (
	allow = "Allow"
	deny  = "Deny"
)

type statement struct {
	Effect    string
	Action    []string
	Resource  string
	Condition map[string]map[string]runtime.RawExtension `json:",omitempty"`
}

func statementsOf(raw json.RawMessage) ([]statement, error) {
	spec, err := cloud.ReadSpec[requestv1.AWSProviderSpec](raw)
	if err != nil {
		return nil, err
	}
	var statements []statement
	for i, entry := range spec.StatementEntries {
		switch field := fmt.Sprintf("spec.providerSpec.statementEntries[%d]", i); {
		case entry.Effect != allow && entry.Effect != deny:
			return nil, fmt.Errorf("%s.effect must be Allow or Deny", field)
		case len(entry.Action) == 0:
			return nil, fmt.Errorf("%s.action is empty", field)
		case entry.Resource == "":
			return nil, fmt.Errorf(`%s.resource is empty; give an ARN, or "*"`, field)
		}
		statements = append(statements, statement{entry.Effect, entry.Action, entry.Resource, entry.PolicyCondition})
	}
	return statements, nil
}

// document returns a policy as compact JSON, or "" if it has no statement.
func document[S any](statements ...S) string {
	if len(statements) == 0 {
		return ""
	}
	// Statements hold only text, and JSON that was decoded before.
	text, _ := json.Marshal(struct {
		Version   string
		Statement []S
	}{"2012-10-17", statements})
	return string(text)
}

// sameDocument compares a policy as IAM returns it with one that would be sent.
func sameDocument(encoded, wanted string) bool {
	text, err := url.PathUnescape(encoded)
	var got, want any
	return err == nil && json.Unmarshal([]byte(text), &got) == nil && json.Unmarshal([]byte(wanted), &want) == nil &&
		reflect.DeepEqual(unwrap(got), unwrap(want))
}

// unwrap replaces each list of one value with that value, and each boolean or number with its text.
// They mean the same to IAM, which may return either.
func unwrap(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			value[key] = unwrap(value[key])
		}
		return value
	case []any:
		for i := range value {
			value[i] = unwrap(value[i])
		}
		if len(value) == 1 {
			return value[0]
		}
		return value
	default:
		return fmt.Sprint(value)
	}
}

// layout is how a policy is stored: inline if it fits, and otherwise in managed policies.
type layout struct {
	inline  string
	managed []string
}

// layOut fits statements within IAM's limits. The own statements stay inline in any case.
func layOut(statements []statement, inlineSize int, own ...statement) (layout, error) {
	if whole := document(slices.Concat(statements, own)...); len(whole) <= inlineSize {
		return layout{inline: whole}, nil
	}
	// Parts are attached in order, so no Allow is in force before the Deny that narrows it.
	var denies, allows []statement
	for _, s := range statements {
		pieces, err := divide(s)
		if err != nil {
			return layout{}, err
		}
		if s.Effect == deny {
			denies = append(denies, pieces...)
		} else {
			allows = append(allows, pieces...)
		}
	}
	result := layout{inline: document(own...)}
	var part []statement
	for _, s := range slices.Concat(denies, allows) {
		if len(document(append(part, s)...)) > managedSize {
			result.managed, part = append(result.managed, document(part...)), nil
		}
		part = append(part, s)
	}
	if result.managed = append(result.managed, document(part...)); len(result.managed) > mostAttached {
		return layout{}, fmt.Errorf("the policy needs %d managed policies of %d characters, and IAM attaches at most %d; divide it among several requests",
			len(result.managed), managedSize, mostAttached)
	}
	return result, nil
}

// divide halves a statement's actions until each piece fits a managed policy.
func divide(s statement) ([]statement, error) {
	if len(document(s)) <= managedSize {
		return []statement{s}, nil
	}
	if len(s.Action) == 1 {
		return nil, fmt.Errorf("the statement for %.100s is longer than the %d characters of a managed policy", s.Action[0], managedSize)
	}
	var pieces []statement
	for s.Action = range slices.Chunk(s.Action, (len(s.Action)+1)/2) {
		half, err := divide(s)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, half...)
	}
	return pieces, nil
}
