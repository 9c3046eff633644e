package main

import (
	"strings"
	"testing"
)

func TestOnlyTheManualExcusesASpecThatPassesThereAndNotHere(t *testing.T) {
	watch := spec{Name: "[sig-api-machinery] Watchers [Privileged:ClusterAdmin] should watch [Conformance]"}
	for _, c := range []struct {
		reason      string
		there, here outcome
		manual      string
		fails       bool
	}{
		{reason: "it passes on both", there: passed, here: passed},
		{reason: "it passes on neither", there: timedOut, here: failed},
		{reason: "it fails here", there: passed, here: failed, fails: true},
		{reason: "it skips itself here", there: passed, here: skipped, fails: true},
		{reason: "nobody knows whether it passes there", there: notRun, here: failed, fails: true},
		{reason: "the manual names it", there: passed, here: failed, manual: "- `Watchers should watch`"},
		{reason: "the manual names another", there: passed, here: failed, manual: "- `Watchers should watch twice`", fails: true},
	} {
		var text strings.Builder
		err := comparison{specs: []spec{watch}, there: map[spec]outcome{watch: c.there}, here: map[spec]outcome{watch: c.here}, manual: c.manual}.report(&text)
		if (err != nil) != c.fails {
			t.Errorf("%s: got the error %v after:\n%s", c.reason, err, &text)
		}
		if listed := strings.Contains(text.String(), "Watchers should watch"); listed != (c.there == passed && c.here != passed) {
			t.Errorf("%s: listed is %t in:\n%s", c.reason, listed, &text)
		}
	}
}
