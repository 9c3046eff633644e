package main

import "bytes"

// outcome is how a spec ended on one server.
type outcome string

const (
	passed   outcome = "passed"
	failed   outcome = "failed"
	timedOut outcome = "timed out"
	skipped  outcome = "skipped"
	// notRun is the outcome of a run that did not get as far as its one spec.
	notRun outcome = "not run"
)

// chosen is what Ginkgo says once it has loaded all specs and found the one to run.
const chosen = "Will run 1 of "

// transcript collects Ginkgo's output, and calls loaded when the spec is about to start.
type transcript struct {
	text   []byte
	loaded func()
}

func (t *transcript) Write(data []byte) (int, error) {
	if t.text = append(t.text, data...); t.says(chosen) {
		t.loaded()
	}
	return len(data), nil
}

func (t *transcript) says(phrase string) bool { return bytes.Contains(t.text, []byte(phrase)) }

func (t *transcript) outcome() outcome {
	switch {
	case !t.says(chosen) || t.says("A BeforeSuite node failed"):
		return notRun
	case t.says("SUCCESS! -- 1 Passed | 0 Failed"):
		return passed
	case t.says("SUCCESS! -- 0 Passed | 0 Failed"):
		return skipped
	case t.says("Suite Timeout Elapsed"):
		return timedOut
	}
	return failed
}
