package delivery

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
)

// maxQuote bounds what is repeated of a member's words.
const maxQuote = 400

var (
	saysImmutable    = regexp.MustCompile(`immutable|may not change|may not be changed|cannot change|updates to statefulset spec`)
	saysUnknownField = regexp.MustCompile(`(\S+): field not declared in schema`)
)

// failure is what a failed request means for a copy.
type failure struct {
	state   State
	message string
	// lasting is set if the same request will fail until the object, the copy or the member is changed.
	lasting bool
}

// explain turns a request's error into words for a status. A member may quote the values that it
// refuses, so for a Secret none of its words are repeated.
func explain(kind schema.GroupKind, err error) failure {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return failure{state: Pending, message: "got no answer from the member"}
	}
	status, causes := answer.Status(), causesOf(err)
	switch {
	case apierrors.IsConflict(err), isReplaced(err):
		return failure{state: Pending, message: "changed there while it was being written"}
	case apierrors.IsTooManyRequests(err), apierrors.IsServiceUnavailable(err), apierrors.IsTimeout(err), apierrors.IsServerTimeout(err):
		return failure{state: Pending, message: "waits for the member, which is busy"}
	}
	if fields := immutableFields(causes); fields != "" {
		return failure{Refused, "cannot be updated there, because " + fields + " is immutable; delete the copy to have it made anew, or annotate the object " + fleetv1.RecreateAnnotation + "=true", true}
	}
	secret := isSecret(kind)
	if field := saysUnknownField.FindStringSubmatch(status.Message); field != nil && !secret {
		return failure{Refused, "is refused there, because that cluster does not know the field " + clip(field[1]), true}
	}
	if secret {
		return failure{state: Refused, message: fmt.Sprintf("is refused there: %d %s%s (the cluster's own words are withheld for a Secret)",
			status.Code, http.StatusText(int(status.Code)), inFields(causes))}
	}
	return failure{state: Refused, message: "is refused there: " + clip(status.Message)}
}

func isSecret(kind schema.GroupKind) bool { return kind == schema.GroupKind{Kind: "Secret"} }

// isReplaced reports whether a write failed because another object has taken the name.
func isReplaced(err error) bool {
	return slices.ContainsFunc(causesOf(err), func(cause metav1.StatusCause) bool { return cause.Field == "metadata.uid" })
}

// causesOf returns the fields for which a member found an object invalid.
func causesOf(err error) []metav1.StatusCause {
	var answer apierrors.APIStatus
	if !apierrors.IsInvalid(err) || !errors.As(err, &answer) || answer.Status().Details == nil {
		return nil
	}
	return answer.Status().Details.Causes
}

func immutableFields(causes []metav1.StatusCause) string {
	return fieldsOf(slices.DeleteFunc(slices.Clone(causes), func(cause metav1.StatusCause) bool {
		return !saysImmutable.MatchString(cause.Message)
	}))
}

func inFields(causes []metav1.StatusCause) string {
	if fields := fieldsOf(causes); fields != "" {
		return ", in " + fields
	}
	return ""
}

func fieldsOf(causes []metav1.StatusCause) string {
	var fields []string
	for _, cause := range causes {
		fields = append(fields, cause.Field)
	}
	slices.Sort(fields)
	return clip(strings.Join(slices.Compact(fields), ", "))
}

// clip returns a text on one line of bounded length.
func clip(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxQuote {
		return string(line[:maxQuote]) + "..."
	}
	return string(line)
}
