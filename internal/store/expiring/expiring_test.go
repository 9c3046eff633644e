package expiring_test

import (
	"context"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/atoll-dev/atoll/internal/store/expiring"
	"github.com/atoll-dev/atoll/internal/store/storetest"
)

func TestValuesAreBoundedTakenOnceAndEndByThemselves(t *testing.T) {
	ctx, s := t.Context(), storetest.Open(t)
	values := expiring.New(s.Etcd(), "test", 2)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	expect := func(read func(context.Context, string, string) ([]byte, error), group, key, want string) {
		t.Helper()
		got, err := read(ctx, group, key)
		if must(err); string(got) != want {
			t.Errorf("%s of %s is %q, want %q", key, group, got, want)
		}
	}
	must(values.Add(ctx, "other", "z", []byte("z"), time.Hour))
	for _, key := range []string{"b", "a", "c"} {
		must(values.Add(ctx, "group", key, []byte(key), time.Hour))
	}
	expect(values.Get, "group", "b", "")
	expect(values.Get, "other", "z", "z")

	must(values.Replace(ctx, "group", "a", []byte("new")))
	expect(values.Take, "group", "a", "new")
	must(values.Replace(ctx, "group", "a", []byte("back")))
	expect(values.Take, "group", "a", "")

	must(values.Add(ctx, "group", "brief", []byte("old"), time.Second))
	must(values.Replace(ctx, "group", "brief", []byte("new")))
	must(wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		value, err := values.Get(ctx, "group", "brief")
		return value == nil, err
	}))
	if objects, _ := s.All(""); len(objects) > 0 {
		t.Errorf("a backup would hold %d objects", len(objects))
	}
}
