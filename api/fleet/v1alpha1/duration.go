package v1alpha1

import "time"

// Duration is a length of time, such as 90s or 1h30m. Unlike metav1.Duration it keeps its spelling, so
// a client that reads and updates an object does not take the field from whoever applied it.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h))+)$`
type Duration string

// Or returns the duration, or fallback if it is empty or invalid.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if parsed, err := time.ParseDuration(string(d)); err == nil {
		return parsed
	}
	return fallback
}
