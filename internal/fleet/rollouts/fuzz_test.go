package rollouts

import "testing"

func FuzzAnItemsKeyIsReadBackAsItWasWritten(f *testing.F) {
	for _, seed := range []string{"apps/Deployment/shop/web", "/Namespace//shop", "rbac/Role/a/b/c", "overrides", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		if id, ok := idOf(key); ok && itemKey(id) != key {
			t.Errorf("%q is read as %+v", key, id)
		}
	})
}
