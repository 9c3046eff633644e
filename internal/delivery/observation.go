package delivery

import "fmt"

// State is how far a wanted copy has come.
type State string

const (
	// Delivered is a copy that matches, or that needs nothing more from the hub.
	Delivered State = "Delivered"
	// Pending is a copy that is on its way.
	Pending State = "Pending"
	// Unknown is a copy that the hub cannot see now.
	Unknown State = "Unknown"
	// Conflict is a copy whose place is taken by an object that this workspace did not make.
	Conflict State = "Conflict"
	// Refused is a copy that the member does not accept.
	Refused State = "Refused"
)

// Observation is what the hub last saw of a wanted copy. It never holds a Secret's content.
type Observation struct {
	State State
	// Hash is that of the content that the observation is about. With Unknown, it is that of the
	// content that was last seen delivered, if any.
	Hash string
	// Message says why the copy is not Delivered.
	Message string
	// Lack is what a Delivered copy lacks to be healthy, or "".
	Lack string
	// Notes are worth telling, and stop nothing.
	Notes []string
}

func pending(format string, args ...any) Observation {
	return Observation{State: Pending, Message: fmt.Sprintf(format, args...)}
}

func refused(format string, args ...any) Observation {
	return Observation{State: Refused, Message: fmt.Sprintf(format, args...)}
}
