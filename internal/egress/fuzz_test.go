package egress

import (
	"net/netip"
	"testing"
)

func FuzzAnAllowedAddressOpensItselfAndNoSpellingOpensMore(f *testing.F) {
	for _, seed := range []string{"127.0.0.1", "::ffff:127.0.0.2", "fe80::1%eth0", "64:ff9b::7f00:1", "127.0.0.0/8", "10.0.0.1", "0177.1", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		prefix, prefixErr := parsePrefix(text)
		if prefixErr == nil && !prefix.IsValid() {
			t.Errorf("%q gives an invalid range", text)
		}
		addr, err := netip.ParseAddr(text)
		if err != nil {
			return
		}
		refused := func(addr netip.Addr, allow ...netip.Prefix) bool {
			return check(netip.AddrPortFrom(addr, 443), allow, nil) != nil
		}
		if prefixErr != nil || !prefix.IsSingleIP() || refused(addr, prefix) {
			t.Errorf("allowing %q gives %v, %v, which is not that address", text, prefix, prefixErr)
		}
		if refused(addr) != refused(netip.AddrFrom16(addr.As16())) {
			t.Errorf("%v is judged differently as an IPv6 address", addr)
		}
	})
}
