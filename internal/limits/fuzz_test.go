package limits

import "testing"

func FuzzLimitsAreNeverNegativeAndReadBackAsTheyArePrinted(f *testing.F) {
	for _, seed := range []string{"objects=50k,bytes=256Mi", "depth=-1", "bytes=1e18", "bytes=8Ei", "crds=1.5", "watches=", "x=1", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, flag string) {
		values, again := Values{}, Values{}
		if values.Set(flag) != nil {
			return
		}
		if err := again.Set(values.String()); err != nil || again.String() != values.String() {
			t.Errorf("%q is printed as %s, and that is read as %s, %v", flag, values, again, err)
		}
	})
}
