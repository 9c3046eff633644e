package rig

import (
	"bytes"
	"context"
	"net"
	"sync"
)

// Relay passes TCP connections on to a loopback address, and can be cut as a network can: silently, and with
// what was sent meanwhile arriving late.
type Relay struct {
	// Address is the host:port to connect to.
	Address string

	listener net.Listener
	target   string
	changed  *sync.Cond
	// from is nil while nothing is cut.
	from []byte
}

// StartRelay starts a relay to a host:port.
func (r *Rig) StartRelay(ctx context.Context, target string) (*Relay, error) {
	address, err := r.FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	relay := &Relay{Address: address, listener: listener, target: target, changed: sync.NewCond(new(sync.Mutex))}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay.carry(client)
		}
	}()
	return relay, nil
}

// Cut holds back all traffic until Heal.
func (r *Relay) Cut() { r.CutFrom("") }

// CutFrom is Cut for the connections whose first bytes have a text in them.
func (r *Relay) CutFrom(text string) { r.set(append([]byte{}, text...)) }

// Heal lets all traffic through again.
func (r *Relay) Heal() { r.set(nil) }

// Close takes no more connections. Those that are open end with either of their sides.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.Heal()
}

func (r *Relay) set(from []byte) {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	r.from = from
	r.changed.Broadcast()
}

func (r *Relay) awaitWay(opening []byte) {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	for r.from != nil && bytes.Contains(opening, r.from) {
		r.changed.Wait()
	}
}

func (r *Relay) carry(client net.Conn) {
	defer client.Close()
	opening := make([]byte, 4096)
	n, err := client.Read(opening)
	if opening = opening[:n]; err != nil {
		return
	}
	r.awaitWay(opening)
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", r.target)
	if err != nil {
		return
	}
	defer server.Close()
	if _, err := server.Write(opening); err == nil {
		go r.pump(server, client, opening)
		r.pump(client, server, opening)
	}
}

func (r *Relay) pump(to, from net.Conn, opening []byte) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, readErr := from.Read(buffer)
		r.awaitWay(opening)
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
