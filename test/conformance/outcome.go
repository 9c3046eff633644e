package main

import (
	"errors"
	"strings"
)

// outcome is how a spec ended on one server.
type outcome string

const (
	passed   outcome = "passed"
	failed   outcome = "failed"
	timedOut outcome = "timed out"
	skipped  outcome = "skipped"
)

// readOutcome finds the outcome in Ginkgo's output. A run that did not get as far as its one spec has none.
func readOutcome(output string) (outcome, error) {
	switch {
	case !strings.Contains(output, "Will run 1 of "):
		return "", errors.New("the suite did not choose exactly this spec")
	case strings.Contains(output, "A BeforeSuite node failed"):
		return "", errors.New("the suite could not start")
	case strings.Contains(output, "SUCCESS! -- 1 Passed | 0 Failed"):
		return passed, nil
	case strings.Contains(output, "SUCCESS! -- 0 Passed | 0 Failed"):
		return skipped, nil
	case strings.Contains(output, "Suite Timeout Elapsed"):
		return timedOut, nil
	}
	return failed, nil
}
