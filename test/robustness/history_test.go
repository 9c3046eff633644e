package robustness

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// state is one version of a register, which is an object that is read and written whole. No value is written twice,
// and each write keeps the value that it replaced. So every version names the one before it.
type state struct {
	register        string
	value, previous string
	version         int64
}

// call is a read if it has nothing to write. A write that expects a value is a compare-and-swap.
type call struct{ register, write, expect string }

// outcome is what a call was answered.
type outcome struct {
	state
	conflict bool
	// unknown marks a write without a clear answer.
	unknown bool
}

// initial is the value that a register is made with.
const initial = "initial"

// history is what clients asked and were answered, and each version that anyone saw.
type history struct {
	began time.Time

	mu         sync.Mutex
	operations []porcupine.Operation
	// seen has each value that is known to have been stored, with its state if that was seen too.
	seen   map[string]*state
	wrongs []error
}

func newHistory() *history { return &history{began: time.Now(), seen: map[string]*state{}} }

func (h *history) now() int64 { return int64(time.Since(h.began)) }

// record adds a call that has just ended.
func (h *history) record(client int, began int64, c call, o outcome) {
	ended := h.now()
	if !o.conflict && !o.unknown {
		h.see(o.state)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, porcupine.Operation{ClientId: client, Input: c, Call: began, Output: o, Return: ended})
}

func (h *history) see(s state) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if earlier := h.seen[s.value]; earlier != nil && *earlier != s && s.value != initial {
		h.wrongs = append(h.wrongs, fmt.Errorf("one write was seen as %+v and as %+v", *earlier, s))
	}
	h.seen[s.value] = &s
	if _, known := h.seen[s.previous]; !known {
		h.seen[s.previous] = nil
	}
}

func (h *history) complain(wrong error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.wrongs = append(h.wrongs, wrong)
}

// settled returns a register's operations, with each doubt resolved that can be. A write without an answer that nobody
// saw is left out, and one that was seen may have taken effect at any later time.
func (h *history) settled(register string) (operations []porcupine.Operation) {
	for _, operation := range h.operations {
		c := operation.Input.(call)
		stored, happened := h.seen[c.write]
		switch {
		case c.register != register:
			continue
		case !operation.Output.(outcome).unknown:
		case !happened:
			continue
		case stored != nil:
			operation.Output, operation.Return = outcome{state: *stored}, math.MaxInt64
		default:
			operation.Return = math.MaxInt64
		}
		operations = append(operations, operation)
	}
	return operations
}

// step tells whether a register with some value may answer a call so, and the value that it then has.
func step(before, input, output any) (bool, any) {
	value, c, o := before.(string), input.(call), output.(outcome)
	switch expected := c.expect == "" || c.expect == value; {
	case c.write == "":
		return o.value == value, value
	case o.conflict:
		return !expected, value
	default:
		return expected && (o.unknown || o.value == c.write && o.previous == value), c.write
	}
}

// check returns all that is wrong with the history of some registers.
func (h *history) check(registers ...string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	wrongs := slices.Clone(h.wrongs[:min(len(h.wrongs), 10)])
	model := porcupine.Model{Init: func() any { return initial }, Step: step}
	for _, register := range registers {
		operations := h.settled(register)
		if result, info := porcupine.CheckOperationsVerbose(model, operations, patience); result != porcupine.Ok {
			wrongs = append(wrongs, fmt.Errorf("the history of %s is not linearizable (%s); no order gets past these:%s", register, result, stumblingBlock(operations, info)))
		}
	}
	return errors.Join(wrongs...)
}

// stumblingBlock prints the operations at which the longest order that was found ends.
func stumblingBlock(operations []porcupine.Operation, info porcupine.LinearizationInfo) (lines string) {
	reached := 0
	for _, order := range info.PartialLinearizations()[0] {
		reached = max(reached, len(order))
	}
	for _, o := range operations[max(0, reached-8):min(len(operations), reached+8)] {
		lines += fmt.Sprintf("\n%v to %v, client %d: %+v gave %+v", time.Duration(o.Call), time.Duration(o.Return), o.ClientId, o.Input, o.Output)
	}
	return lines
}

// trail is what one watch has shown of a collection, over all the replicas on which it was resumed.
type trail struct {
	values  map[string]string
	version int64
}

// follow takes in an event, and returns an error unless it is the next one.
func (t *trail) follow(s state) (err error) {
	switch last := t.values[s.register]; {
	case s.version <= t.version:
		err = fmt.Errorf("a watch got %+v after version %d", s, t.version)
	case s.previous != last:
		err = fmt.Errorf("a watch has a gap: it got %+v after the value %s", s, last)
	}
	t.values[s.register], t.version = s.value, s.version
	return err
}

func TestTheChecksCatchWhatReplicasAreKnownToGetWrong(t *testing.T) {
	t.Parallel()
	a, b := state{"x", "a", initial, 2}, state{"x", "b", "a", 3}
	type exchange struct {
		call
		outcome
	}
	read := func(s state) exchange { return exchange{call{register: "x"}, outcome{state: s}} }
	write := func(s state, expect string) exchange { return exchange{call{"x", s.value, expect}, outcome{state: s}} }
	unanswered := exchange{call{"x", "b", ""}, outcome{unknown: true}}
	for name, test := range map[string]struct {
		exchanges []exchange
		legal     bool
	}{
		"a sound history":              {[]exchange{write(a, initial), read(a), write(b, ""), read(b)}, true},
		"a write that lands late":      {[]exchange{write(a, ""), unanswered, read(a), read(b)}, true},
		"a write that never lands":     {[]exchange{write(a, ""), unanswered, read(a)}, true},
		"a stale read":                 {[]exchange{write(a, ""), write(b, ""), read(a)}, false},
		"a write that is taken back":   {[]exchange{write(a, ""), unanswered, read(b), read(a)}, false},
		"a lost write":                 {[]exchange{write(a, ""), write(state{"x", "b", initial, 3}, "")}, false},
		"a swap that ignores its test": {[]exchange{write(a, ""), write(b, initial)}, false},
		"a conflict with nothing":      {[]exchange{write(a, ""), {call{"x", "b", "a"}, outcome{conflict: true}}}, false},
		"one write in two versions":    {[]exchange{write(a, ""), read(state{"x", "a", initial, 9})}, false},
	} {
		h := newHistory()
		for i, e := range test.exchanges {
			h.record(0, 0, e.call, e.outcome)
			h.operations[i].Call, h.operations[i].Return = int64(2*i), int64(2*i+1)
		}
		if err := h.check("x"); (err == nil) != test.legal {
			t.Errorf("%s gives %v", name, err)
		}
	}
	other := state{"y", "c", initial, 4}
	for name, events := range map[string][]state{"": {a, b, other}, "a gap": {b}, "a repeat": {a, a}, "a reordering": {a, other, b}} {
		var wrong error
		watch := trail{values: map[string]string{"x": initial, "y": initial}, version: 1}
		for _, event := range events {
			wrong = errors.Join(wrong, watch.follow(event))
		}
		if (wrong == nil) != (name == "") {
			t.Errorf("a watch with %q gives %v", name, wrong)
		}
	}
}
