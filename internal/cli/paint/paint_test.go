package paint

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStatesAreColouredAndNamesAndSentencesAreNot(t *testing.T) {
	const marked = `placement shop/web: <r>not delivered</>
  <r>trouble</>    us-1: service shop/web is Refused there
NAME    STATUS           AGE
done    <g>Ready</>            4m
eu-2    <y>Ready,Cordoned</>   4m
us-1    <r>Unreachable</>
<r>-  size: small</>
<g>+  size: $1 large</>
no end`
	var got strings.Builder
	w := &Writer{To: &got}
	// A tabwriter writes each cell by itself.
	for _, b := range []byte(strings.NewReplacer("<r>", "", "<g>", "", "<y>", "", "</>", "").Replace(marked)) {
		_, _ = w.Write([]byte{b})
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	want := strings.NewReplacer("<r>", red, "<g>", green, "<y>", yellow, "</>", reset).Replace(marked)
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("the view differs (-want +got):\n%s", diff)
	}
}
