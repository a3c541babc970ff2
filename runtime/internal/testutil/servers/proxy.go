package servers

import (
	"net"
	"sync/atomic"
	"testing"
)

// Proxy forwards TCP connections to a server.
type Proxy struct {
	Addr   string
	target atomic.Pointer[string]
}

// SetTarget sends new connections to addr. Open connections keep their server.
func (p *Proxy) SetTarget(addr string) { p.target.Store(&addr) }

// StartProxy starts a proxy to addr. It closes a connection instead of forwarding a reply for which shouldDrop
// returns true. shouldDrop may be nil.
func StartProxy(t testing.TB, addr string, shouldDrop func(reply []byte) bool) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	proxy := &Proxy{Addr: listener.Addr().String()}
	proxy.SetTarget(addr)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", *proxy.target.Load())
			if err != nil {
				_ = client.Close()
				continue
			}
			go forwardData(server, client, nil)
			go forwardData(client, server, shouldDrop)
		}
	}()
	return proxy
}

func forwardData(to, from net.Conn, shouldDrop func([]byte) bool) {
	defer func() { _, _ = to.Close(), from.Close() }()
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		if err != nil || shouldDrop != nil && shouldDrop(buffer[:n]) {
			return
		}
		_, _ = to.Write(buffer[:n]) // the next Read reports a closed connection
	}
}
