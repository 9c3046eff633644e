package v1alpha1

// Annotations that say how an object's copies are kept. An override can set them for some clusters only.
const (
	// IgnoreAnnotation lists paths, such as .spec.template.spec.containers[*].resources, that are sent when a
	// copy is made, and left to the member from then on. Commas or new lines separate them.
	IgnoreAnnotation = "fleet.atoll.dev/ignore"
	// RecreateAnnotation with the value "true" has a copy deleted and made anew when an immutable field changes.
	RecreateAnnotation = "fleet.atoll.dev/recreate"
	// HealthAnnotation with the value HealthExempt makes a copy count as healthy once it is delivered.
	HealthAnnotation = "fleet.atoll.dev/health"
	// HealthExempt is the one value of HealthAnnotation.
	HealthExempt = "exempt"
)

// Annotations that belong on a member, and never travel.
const (
	// HoldAnnotation on a copy, or on its namespace, stops the hub's writes to it. Its value is the reason,
	// and may be anything but "false".
	HoldAnnotation = "fleet.atoll.dev/hold"
	// AdoptedAnnotation names the tool that had an adopted copy before, and that could still delete it. The
	// status warns of that until the annotation is removed.
	AdoptedAnnotation = "fleet.atoll.dev/adopted-from"
	// SentFromAnnotation names the state of the hub's store that a copy was sent from. Only the hub writes it.
	SentFromAnnotation = "fleet.atoll.dev/revision"
)
