package console

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// These are the few fields of a member's nodes and pods that capacity needs. Upstream's types would parse each
// quantity unchecked, and one such as 1e-999999999 is arithmetic on a billion digits.

type node struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Status struct {
		Allocatable amounts     `json:"allocatable"`
		Conditions  []condition `json:"conditions"`
	} `json:"status"`
}

type condition struct {
	Type   corev1.NodeConditionType `json:"type"`
	Status corev1.ConditionStatus   `json:"status"`
}

type pod struct {
	Spec struct {
		NodeName       string       `json:"nodeName"`
		Containers     []container  `json:"containers"`
		InitContainers []container  `json:"initContainers"`
		Resources      requirements `json:"resources"`
		Overhead       amounts      `json:"overhead"`
	} `json:"spec"`
}

type container struct {
	Resources     requirements                  `json:"resources"`
	RestartPolicy corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

type requirements struct {
	Requests amounts `json:"requests"`
}

// requests returns the most that a pod asks of its node at any time.
func (p *pod) requests() amounts {
	var running, peak amounts
	for _, c := range p.Spec.InitContainers {
		with := running.plus(c.Resources.Requests)
		if peak = peak.atLeast(with); c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			running = with
		}
	}
	for _, c := range p.Spec.Containers {
		running = running.plus(c.Resources.Requests)
	}
	return running.atLeast(peak).atLeast(p.Spec.Resources.Requests).plus(p.Spec.Overhead).plus(amounts{Pods: 1})
}

type amounts struct {
	CPU    amount `json:"cpu"`
	Memory amount `json:"memory"`
	Pods   amount `json:"pods"`
}

func (a amounts) plus(b amounts) amounts {
	return amounts{a.CPU + b.CPU, a.Memory + b.Memory, a.Pods + b.Pods}
}

func (a amounts) atLeast(b amounts) amounts {
	return amounts{max(a.CPU, b.CPU), max(a.Memory, b.Memory), max(a.Pods, b.Pods)}
}

type amount float64

var plausibleQuantity = regexp.MustCompile(`^[0-9.]{1,24}([a-zA-Z]{0,2}|[eE][+-]?[0-9]{1,2})$`)

// UnmarshalJSON reads a quantity.
func (a *amount) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if !plausibleQuantity.MatchString(text) {
		return fmt.Errorf("%.40q is no plausible quantity", text)
	}
	quantity, err := resource.ParseQuantity(text)
	*a = amount(quantity.AsApproximateFloat64())
	return err
}
