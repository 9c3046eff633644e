// Package limits says how much one workspace may hold and use. The hub has a value for each limit, and an
// annotation on a workspace's LogicalCluster replaces it there. Whoever can count a thing enforces its limit.
package limits

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// AnnotationPrefix and a limit's name make the annotation that sets it for one workspace.
const AnnotationPrefix = "limits.atoll.dev/"

// Limit names something that is limited.
type Limit string

// The limits of a workspace.
const (
	Objects     Limit = "objects"
	Bytes       Limit = "bytes"
	Children    Limit = "children"
	Depth       Limit = "depth"
	Watches     Limit = "watches"
	Definitions Limit = "crds"
)

var defaults = map[Limit]struct {
	most int64
	unit string
}{
	Objects:     {1_000_000, "stored objects"},
	Bytes:       {2 << 30, "bytes of stored objects"},
	Children:    {200_000, "workspaces directly inside it"},
	Depth:       {32, "levels in a workspace's path"},
	Watches:     {20_000, "open watches"},
	Definitions: {5_000, "CustomResourceDefinitions"},
}

var refusals = metrics.NewCounterVec(&metrics.CounterOpts{
	Name: "atoll_limit_refusals_total", Help: "Requests that a workspace's limit refused.",
}, []string{"limit"})

func init() { legacyregistry.MustRegister(refusals) }

// Values are the limits that differ from the defaults. As a flag, they read NAME=QUANTITY,...
type Values map[Limit]int64

// Of returns a limit's value in a workspace whose LogicalCluster has these annotations.
func (v Values) Of(limit Limit, annotations map[string]string) int64 {
	if text, set := annotations[AnnotationPrefix+string(limit)]; set {
		if most, err := Parse(string(limit), text); err == nil {
			return most
		}
	}
	if most, set := v[limit]; set {
		return most
	}
	return defaults[limit].most
}

// Parse reads the value of the limit that has this name.
func Parse(name, text string) (int64, error) {
	if _, known := defaults[Limit(name)]; !known {
		return 0, fmt.Errorf("there is no limit %q; there are %v", name, slices.Sorted(maps.Keys(defaults)))
	}
	quantity, err := resource.ParseQuantity(text)
	most, whole := quantity.AsInt64()
	if plain, notPlain := strconv.ParseInt(text, 10, 64); notPlain == nil {
		// A quantity of 19 digits does not count as whole.
		most, whole = plain, true
	}
	if err != nil || !whole || most < 0 {
		return 0, fmt.Errorf("the limit %s wants a whole number such as 500, 20k or 1Gi, not %q", name, text)
	}
	return most, nil
}

// Set adds the limits of one flag.
func (v Values) Set(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(item, "=")
		most, err := Parse(name, text)
		if err != nil {
			return err
		}
		v[Limit(name)] = most
	}
	return nil
}

// Type is what a flag's help shows for the value.
func (v Values) Type() string { return "NAME=N" }

func (v Values) String() string {
	var items []string
	for _, limit := range slices.Sorted(maps.Keys(defaults)) {
		items = append(items, fmt.Sprintf("%s=%d", limit, v.Of(limit, nil)))
	}
	return strings.Join(items, ",")
}

// Refusal is the answer to a request that would pass a limit.
func Refusal(limit Limit, most int64) error {
	refusals.WithLabelValues(string(limit)).Inc()
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden}
	if limit == Watches {
		status.Code, status.Reason = http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests
	}
	status.Message = fmt.Sprintf("this would pass the workspace's limit %q of %d %s; a hub administrator can raise it with the annotation %s%[1]s on its LogicalCluster",
		limit, most, defaults[limit].unit, AnnotationPrefix)
	return &apierrors.StatusError{ErrStatus: status}
}
