package member

import (
	"errors"
	"time"
)

// A tenant controls what its member answers, so all that the hub takes from one is bounded.
const (
	// longestAnswer bounds an answer, and one event of a watch, once decompressed.
	longestAnswer = 64 << 20
	// A list is read in pages of pageSize objects, or of smallPageSize if one of those is too long.
	pageSize, smallPageSize = 500, 16
	// heaviestStream bounds the weight of the objects that one watch holds.
	heaviestStream = 256 << 20
	// An object weighs its text and nodeWeight for each value, and at least leastWeight.
	nodeWeight, leastWeight = 16, 1 << 10
	// afterTooMuch is how long a member that sent too much is left alone.
	afterTooMuch = time.Minute
)

var errTooMuch = errors.New("the member sends more than the hub accepts")

// weight stands for the memory that an object takes if it shares none. That of nil is 0.
func (p *packed) weight() int {
	if p == nil {
		return 0
	}
	return max(leastWeight, p.heft+len(p.uid)+len(p.version)+len(p.written.Value().mark)+weigh(p.status))
}

func weigh(node any) int {
	weight := nodeWeight
	switch node := node.(type) {
	case string:
		weight += len(node)
	case []any:
		for _, item := range node {
			weight += weigh(item)
		}
	case map[string]any:
		for name, field := range node {
			weight += len(name) + weigh(field)
		}
	}
	return weight
}
