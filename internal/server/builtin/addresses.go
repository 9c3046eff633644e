package builtin

import (
	"net"

	corev1 "k8s.io/api/core/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/registry/core/service/ipallocator"
	"k8s.io/kubernetes/pkg/registry/core/service/portallocator"
)

// The ranges that a workspace allocates from.
const (
	serviceRangeV4 = "10.96.0.0/16"
	serviceRangeV6 = "fd00:10:96::/112"
	firstNodePort  = 30000
	lastNodePort   = 32767
)

// allocators returns throw-away allocators in which the addresses and ports of some Services are taken.
func allocators(existing []*corev1.Service) (map[core.IPFamily]ipallocator.Interface, portallocator.Interface, error) {
	ports, err := portallocator.NewInMemory(utilnet.PortRange{Base: firstNodePort, Size: lastNodePort - firstNodePort + 1})
	if err != nil {
		return nil, nil, err
	}
	taken := map[string]bool{}
	for _, service := range existing {
		for _, address := range service.Spec.ClusterIPs {
			taken[address] = true
		}
		// These fail only for a port that is unset, or already marked for another protocol.
		_ = ports.Allocate(int(service.Spec.HealthCheckNodePort))
		for _, port := range service.Spec.Ports {
			_ = ports.Allocate(int(port.NodePort))
		}
	}
	addresses := map[core.IPFamily]ipallocator.Interface{}
	for _, block := range []string{serviceRangeV4, serviceRangeV6} {
		_, network, err := net.ParseCIDR(block)
		if err != nil {
			return nil, nil, err
		}
		free, err := ipallocator.NewInMemory(network)
		if err != nil {
			return nil, nil, err
		}
		addresses[free.IPFamily()] = anyAddress{Interface: free, taken: taken}
	}
	return addresses, ports, nil
}

// anyAddress allocates from a range, but accepts a chosen address from any: it is meant for a member,
// whose range the hub does not know.
type anyAddress struct {
	ipallocator.Interface

	taken map[string]bool
}

func (a anyAddress) Allocate(address net.IP) error {
	if a.taken[address.String()] {
		return ipallocator.ErrAllocated
	}
	return nil
}

func (a anyAddress) AllocateNext() (net.IP, error) {
	for {
		if address, err := a.Interface.AllocateNext(); err != nil || !a.taken[address.String()] {
			return address, err
		}
	}
}

func (a anyAddress) DryRun() ipallocator.Interface { return a }
