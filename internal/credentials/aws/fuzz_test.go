package aws

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzAPolicyIsLaidOutWithinIAMsLimitsAndLosesNoAction(f *testing.F) {
	for _, actions := range []string{`"s3:GetObject"`, strings.Repeat(`"s3:GetObject", `, 900) + `"s3:*"`, `"` + strings.Repeat("x", 7000) + `"`, ""} {
		f.Add([]byte(`{"statementEntries": [{"effect": "Allow", "resource": "*", "action": [` + actions + `]}]}`))
	}
	f.Fuzz(func(t *testing.T, spec []byte) {
		statements, err := statementsOf(spec)
		if err != nil {
			return
		}
		laidOut, err := layOut(statements, userInlineSize)
		if err != nil {
			return
		}
		missing := 0
		for _, s := range statements {
			missing += len(s.Action)
		}
		for _, text := range append(laidOut.managed, laidOut.inline) {
			var policy struct{ Statement []statement }
			if text != "" && json.Unmarshal([]byte(text), &policy) != nil || len(text) > managedSize {
				t.Errorf("IAM would refuse %s", text)
			}
			for _, s := range policy.Statement {
				missing -= len(s.Action)
			}
		}
		if missing != 0 || len(laidOut.inline) > userInlineSize {
			t.Errorf("%d actions are missing from %+v", missing, laidOut)
		}
	})
}
