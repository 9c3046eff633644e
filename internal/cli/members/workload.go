package members

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// workload is the part of an object, of any kind, that says which pods are its own.
type workload struct {
	Spec struct {
		// Selector is a label selector or, as in a Service, plain labels.
		Selector json.RawMessage `json:"selector"`
	} `json:"spec"`
	Status struct {
		// Selector is where custom kinds keep the text that their scale subresource shows.
		Selector json.RawMessage `json:"selector"`
	} `json:"status"`
}

// podsOf returns the selection of a workload's pods, as the member has it: an override may have changed it.
func (m *member) podsOf(ctx context.Context, namespace, kind, name string) (metav1.ListOptions, error) {
	if err := m.answers(ctx); err != nil {
		return metav1.ListOptions{}, err
	}
	mapping, err := m.resolve(kind)
	if err != nil {
		return metav1.ListOptions{}, err
	}
	var found workload
	if err := decode(m.read(mapping, namespace).Name(name).Do(ctx), &found); err != nil {
		return metav1.ListOptions{}, err
	}
	if mapping.GroupVersionKind.GroupKind() == (schema.GroupKind{Kind: "Pod"}) {
		return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}, nil
	}
	selector := found.selector()
	if selector == "" {
		return metav1.ListOptions{}, fmt.Errorf("%s/%s selects no pods; name a Deployment, StatefulSet, DaemonSet, Job, Service or Pod", kind, name)
	}
	return metav1.ListOptions{LabelSelector: selector}, nil
}

func (w workload) selector() string {
	var plain labels.Set
	if json.Unmarshal(w.Spec.Selector, &plain) == nil && len(plain) > 0 {
		return plain.String()
	}
	var full metav1.LabelSelector
	if json.Unmarshal(w.Spec.Selector, &full) == nil {
		if selector, err := metav1.LabelSelectorAsSelector(&full); err == nil && !selector.Empty() {
			return selector.String()
		}
	}
	var text string
	_ = json.Unmarshal(w.Status.Selector, &text) // Anything but text is no selector.
	return text
}
