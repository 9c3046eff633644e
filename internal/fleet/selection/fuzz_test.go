package selection

import (
	"regexp"
	"strings"
	"testing"

	"github.com/atoll-dev/atoll/internal/server/catalog"
)

func FuzzAKindIsFoundOnlyByOneOfItsNames(f *testing.F) {
	for _, seed := range []string{"Widget", "widgets.a.io", "WD.v1.b.io", "widget.", ".", "widgit", "\xff"} {
		f.Add(seed)
	}
	kinds := make([]catalog.Kind, 2)
	for i, group := range []string{"a.io", "b.io"} {
		kinds[i].Group, kinds[i].Version, kinds[i].Kind, kinds[i].Resource.Name, kinds[i].ShortNames = group, "v1", "Widget", "widgets", []string{"wd"}
	}
	spelling := regexp.MustCompile(`^(?:widgets?|wd)\.(?:v1\.)?([ab]\.io)$`)
	f.Fuzz(func(t *testing.T, text string) {
		kind, err := FindKind(text, kinds)
		if meant := spelling.FindStringSubmatch(strings.ToLower(text)); (meant != nil) != (err == nil) || err == nil && kind.Group != meant[1] {
			t.Errorf("%q gives the group %q, %v", text, kind.Group, err)
		}
	})
}
