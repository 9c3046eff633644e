// Package kinds holds KubeFed's kinds as they are on the wire, in both generations, and their definitions. The
// generation of 2018 is called legacy throughout. Nothing here does I/O, so commands can import it.
//
// The Go types are also the schemas: a field's tags say whether it is required, and list its values.
package kinds

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Object is an object of any kind that has a spec and a status.
type Object[Spec, Status any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   Spec   `json:"spec,omitzero"`
	Status Status `json:"status,omitzero"`
}

// DeepCopy returns a copy that shares nothing with the object.
func (o *Object[Spec, Status]) DeepCopy() *Object[Spec, Status] { return clone(o) }

// DeepCopyObject is DeepCopy for the runtime.
func (o *Object[Spec, Status]) DeepCopyObject() runtime.Object { return clone(o) }

func clone[T any](object *T) *T {
	copied := new(T)
	encoded, err := json.Marshal(object)
	utilruntime.Must(err) // It holds only what JSON can.
	utilruntime.Must(json.Unmarshal(encoded, copied))
	return copied
}

// Condition has the fields of KubeFed's conditions, which unlike Kubernetes' own need no reason.
type Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	LastUpdateTime     metav1.Time            `json:"lastUpdateTime,omitzero"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
}

// NewCondition returns a condition without its times.
func NewCondition(name string, holds bool, reason, message string) Condition {
	c := Condition{Type: name, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

// Timed returns conditions with their times, of which those that have not changed are taken from the earlier ones.
func Timed(earlier []Condition, conditions ...Condition) []Condition {
	now := metav1.Now().Rfc3339Copy()
	for i := range conditions {
		c := &conditions[i]
		c.LastUpdateTime, c.LastTransitionTime = now, now
		at := slices.IndexFunc(earlier, func(old Condition) bool { return old.Type == c.Type && old.Status == c.Status })
		if at < 0 {
			continue
		}
		if c.LastTransitionTime = earlier[at].LastTransitionTime; earlier[at].Reason == c.Reason && earlier[at].Message == c.Message {
			c.LastUpdateTime = earlier[at].LastUpdateTime
		}
	}
	return conditions
}

// Reference names an object in the same namespace, or a cluster.
type Reference struct {
	Name string `json:"name" required:"true"`
}
