package egress

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

func TestRulesCloseTheHubsSurroundingsUnlessAllowed(t *testing.T) {
	etcd := []netip.AddrPort{netip.MustParseAddrPort("10.0.0.5:2379")}
	for _, tc := range []struct {
		target string
		allow  []string
		class  string // empty: allowed
	}{
		{target: "203.0.113.7:6443"},
		{target: "10.0.0.5:6443"},
		{target: "10.0.0.6:2379"},
		{target: "[2001:db8::1]:443"},
		{target: "127.8.0.1:6443", class: "loopback"},
		{target: "[::1]:6443", class: "loopback"},
		{target: "0.0.0.0:6443", class: "loopback"},
		{target: "[::]:6443", class: "loopback"},
		{target: "[::ffff:127.0.0.1]:6443", class: "loopback"},
		{target: "169.254.169.254:80", class: "link-local"},
		{target: "[64:ff9b::a9fe:a9fe]:80", class: "link-local"},
		{target: "[fe80::1%eth0]:443", class: "link-local"},
		{target: "[fd00:ec2::254]:80", class: "metadata"},
		{target: "224.0.0.1:443", class: "multicast"},
		{target: "10.0.0.5:2379", class: "etcd"},
		{target: "[::ffff:10.0.0.5]:2379", class: "etcd"},
		{target: "127.0.0.1:6443", allow: []string{"127.0.0.0/8"}},
		{target: "[::ffff:127.0.0.1]:6443", allow: []string{"127.0.0.1"}},
		{target: "10.0.0.5:2379", allow: []string{"10.0.0.0/24"}},
		{target: "127.0.0.2:6443", allow: []string{"127.0.0.1"}, class: "loopback"},
		{target: "169.254.169.254:80", allow: []string{"127.0.0.0/8"}, class: "link-local"},
	} {
		dialer, err := NewDialer(tc.allow, nil)
		if err != nil {
			t.Fatal(err)
		}
		err = check(netip.MustParseAddrPort(tc.target), dialer.allow, etcd)
		var refused *RefusedError
		switch {
		case tc.class == "" && err != nil:
			t.Errorf("%s with %v: %v, want it allowed", tc.target, tc.allow, err)
		case tc.class != "" && (!errors.As(err, &refused) || !strings.Contains(refused.Class, tc.class)):
			t.Errorf("%s with %v: %v, want it refused as %s", tc.target, tc.allow, err, tc.class)
		}
	}
}

func TestEtcdServersAreFoundByPort(t *testing.T) {
	dialer, err := NewDialer(nil, []string{"https://10.0.0.5:2379", "10.0.0.6:2379", "http://10.0.0.7:4001"})
	if err != nil {
		t.Fatal(err)
	}
	servers, err := dialer.etcdOnPort(t.Context(), 2379)
	if err != nil || len(servers) != 2 || check(netip.MustParseAddrPort("10.0.0.6:2379"), nil, servers) == nil {
		t.Errorf("got %v, %v; want the two servers on port 2379", servers, err)
	}
}

func TestABadCIDRIsNamed(t *testing.T) {
	_, err := NewDialer([]string{"127.0.0.0/33"}, nil)
	if err == nil || !strings.Contains(err.Error(), `--egress-allow "127.0.0.0/33"`) {
		t.Errorf("got %v, want the flag and its value", err)
	}
}
