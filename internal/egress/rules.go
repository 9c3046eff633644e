package egress

import (
	"fmt"
	"net/netip"
	"slices"
)

// RefusedError says that an address is closed to tenants, and how the hub's operator can open it.
type RefusedError struct {
	Addr netip.Addr
	// Class is what closes the address, such as "a loopback address".
	Class string
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the hub does not dial %s, which is %s; start it with --egress-allow %s to permit that",
		e.Addr, e.Class, netip.PrefixFrom(e.Addr, e.Addr.BitLen()))
}

var (
	// thisHost holds 0.0.0.0, which Linux treats as loopback.
	thisHost = netip.MustParsePrefix("0.0.0.0/8")
	// nat64 addresses carry an IPv4 address in their last four bytes, and a gateway dials that.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
	// metadataServices are those of AWS, Google, Alibaba and Azure that lie outside link-local space.
	metadataServices = []netip.Addr{
		netip.MustParseAddr("fd00:ec2::254"),
		netip.MustParseAddr("fd20:ce::254"),
		netip.MustParseAddr("100.100.100.200"),
		netip.MustParseAddr("168.63.129.16"),
	}
)

// check returns a *RefusedError if target is closed to tenants and allow does not open it.
func check(target netip.AddrPort, allow []netip.Prefix, etcd []netip.AddrPort) error {
	addr := canonical(target.Addr())
	if slices.ContainsFunc(allow, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return nil
	}
	if class := closedClass(addr); class != "" {
		return &RefusedError{Addr: addr, Class: class}
	}
	for _, server := range etcd {
		if canonical(server.Addr()) == addr && server.Port() == target.Port() {
			return &RefusedError{Addr: addr, Class: "its own etcd"}
		}
	}
	return nil
}

// canonical returns the address that a packet to addr reaches, so that no other spelling passes a rule.
func canonical(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		return netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr
}

func closedClass(addr netip.Addr) string {
	switch {
	case addr.IsLoopback(), addr.IsUnspecified(), thisHost.Contains(addr):
		return "a loopback address"
	case addr.IsLinkLocalUnicast():
		return "a link-local address"
	case addr.IsMulticast():
		return "a multicast address"
	case slices.Contains(metadataServices, addr):
		return "a cloud's metadata service"
	default:
		return ""
	}
}
