package credentials

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzALimitCoversWhatItsRegularExpressionWould(f *testing.F) {
	f.Add("s3:Get*", "S3:GetObject")
	f.Add("s3:Get*", "s3:*")
	f.Add("a*a", "a")
	f.Add("*b*b?", "abab?")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		expression, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToLower(pattern)), `\*`, ".*") + "$")
		if err == nil && covers(pattern, text) != expression.MatchString(strings.ToLower(text)) {
			t.Errorf("%q covers %q: %t", pattern, text, covers(pattern, text))
		}
	})
}
