package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/atoll-dev/atoll/api/crds"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	want, err := render(crds.Files)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../docs/reference/api.md")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("run \"go generate ./api\" (-want +got):\n%s", diff)
	}
}
