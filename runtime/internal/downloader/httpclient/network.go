package httpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spidergen/spidergen/runtime/settings"
)

const (
	extraConnections     = 256 // allowed in addition to concurrent_requests
	maxDNSEntries        = 10_000
	maxTransports        = 1024
	dnsTTL               = 5 * time.Minute
	addressFallbackDelay = 5 * time.Second
)

// route is how a connection is made. Each route has its own transport, so that a guarded request never reuses a
// connection whose address was not checked, and because net/http shares HTTP/2 connections by host alone.
type route struct {
	proxyURL    *url.URL // nil: direct
	isGuarded   bool     // a direct connection must be to a public address
	isHTTP1Only bool
}

// routeKey is a route in comparable form.
type routeKey struct {
	proxy                  string
	isGuarded, isHTTP1Only bool
}

// connectionPool owns the transports and the DNS cache.
type connectionPool struct {
	settings *settings.Settings
	verifier certificateVerifier

	resolve         func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial            func(ctx context.Context, network, address string) (net.Conn, error)
	dialTimeout     time.Duration
	openConnections atomic.Int64
	maxConnections  int64

	http1Hosts sync.Map // the set of hosts that refused HTTP/2

	mu         sync.RWMutex
	dnsCache   map[string]dnsEntry
	transports map[routeKey]*http.Transport
}

type dnsEntry struct {
	addresses []netip.Addr
	expires   time.Time
}

func newConnectionPool(options Options) *connectionPool {
	s := options.Settings
	p := &connectionPool{
		settings: s,
		resolve:  options.Resolve,
		dial:     options.Dial,
		// net/http continues a dial after its request is canceled, so the dial needs its own timeout.
		dialTimeout:    max(s.DownloadTimeout, time.Minute),
		maxConnections: int64(s.ConcurrentRequests + extraConnections),
		dnsCache:       map[string]dnsEntry{},
		transports:     map[routeKey]*http.Transport{},
	}
	if p.resolve == nil {
		p.resolve = net.DefaultResolver.LookupNetIP
	}
	if p.dial == nil {
		p.dial = new(net.Dialer).DialContext
	}
	return p
}

// send also returns the address that was dialed, which is invalid if no connection was made. If the server
// requires HTTP/1.1, it has not processed the request (RFC 9113, section 7), so any request can be sent again.
func (p *connectionPool) send(
	ctx context.Context, req *http.Request, via route,
) (*http.Response, netip.AddrPort, error) {
	_, refusedHTTP2 := p.http1Hosts.Load(req.URL.Host)
	via.isHTTP1Only = refusedHTTP2 || !p.settings.HTTP2Enabled
	var address netip.AddrPort
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		address = findTrackedConn(info.Conn).address
		if conn, ok := info.Conn.(interface{ startExchange(*http.Request, bool) }); ok {
			conn.startExchange(req, isForwardingProxy(via.proxyURL, req.URL.Scheme))
		}
	}}
	resp, err := p.getTransport(via).RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	// net/http exports no type for an HTTP/2 error.
	if err == nil || via.isHTTP1Only || !strings.Contains(err.Error(), "HTTP_1_1_REQUIRED") {
		return resp, address, err
	}
	p.http1Hosts.Store(req.URL.Host, true)
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // it reads from memory
	}
	return p.send(ctx, req, via)
}

func (p *connectionPool) getTransport(via route) *http.Transport {
	key := routeKey{isGuarded: via.isGuarded, isHTTP1Only: via.isHTTP1Only}
	if via.proxyURL != nil {
		key.proxy = via.proxyURL.String()
	}
	p.mu.RLock()
	transport := p.transports[key]
	p.mu.RUnlock()
	if transport != nil {
		return transport
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for other, transport := range p.transports {
		if len(p.transports) < maxTransports {
			break
		}
		transport.CloseIdleConnections()
		delete(p.transports, other)
	}
	if p.transports[key] == nil {
		p.transports[key] = p.newTransport(via)
	}
	return p.transports[key]
}

func (p *connectionPool) newTransport(via route) *http.Transport {
	d := &dialer{pool: p, route: via, sessionCache: tls.NewLRUClientSessionCache(0)}
	maxIdle := p.settings.ConcurrentRequests + extraConnections/2
	return &http.Transport{
		Proxy:             d.selectProxy,
		DialContext:       d.dialHTTP,
		DialTLSContext:    d.dialHTTPS,
		ForceAttemptHTTP2: true,
		// Without pings, every retry would reuse a dead connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		DisableCompression:     true,
		MaxIdleConns:           maxIdle,
		MaxIdleConnsPerHost:    maxIdle,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: maxHeadSize,
		ReadBufferSize:         16 << 10,
	}
}

func (p *connectionPool) closeIdle() {
	p.mu.RLock()
	transports := slices.Collect(maps.Values(p.transports))
	p.mu.RUnlock()
	for _, transport := range transports {
		transport.CloseIdleConnections()
	}
}

// lookupHost sorts IPv4 addresses first, because broken IPv6 routes are more common.
func (p *connectionPool) lookupHost(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address.Unmap()}, nil
	}
	p.mu.Lock()
	cached := p.dnsCache[host]
	p.mu.Unlock()
	if time.Now().Before(cached.expires) {
		return cached.addresses, nil
	}
	found, err := p.resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	addresses := make([]netip.Addr, len(found))
	for i, address := range found {
		addresses[i] = address.Unmap()
	}
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.dnsCache) >= maxDNSEntries {
		clear(p.dnsCache)
	}
	p.dnsCache[host] = dnsEntry{addresses, time.Now().Add(dnsTTL)}
	return addresses, nil
}

// connect dials the addresses that it checked, which prevents DNS rebinding.
func (p *connectionPool) connect(ctx context.Context, hostPort string, guarded bool) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(hostPort) // the transport joined them
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%w: invalid port %q", ErrInvalidRequest, portText)
	}
	addresses, err := p.lookupHost(ctx, host)
	if err != nil {
		return nil, err
	}
	if guarded {
		public := slices.DeleteFunc(slices.Clone(addresses), isPrivate)
		if len(public) == 0 && len(addresses) > 0 {
			return nil, fmt.Errorf("%s: %w", addresses[0], ErrPrivateAddress)
		}
		addresses = public
	}
	// MaxIdleConns does not apply to HTTP/2 connections, which would accumulate up to the file descriptor limit.
	if p.openConnections.Load() >= p.maxConnections {
		p.closeIdle()
	}
	var firstErr error
	for i, address := range addresses {
		target := netip.AddrPortFrom(address, uint16(port))
		attemptCtx, cancel := ctx, func() {}
		if i < len(addresses)-1 {
			attemptCtx, cancel = context.WithTimeout(ctx, addressFallbackDelay)
		}
		raw, err := p.dial(attemptCtx, "tcp", target.String())
		cancel()
		if err == nil {
			p.openConnections.Add(1)
			untrack := sync.OnceFunc(func() { p.openConnections.Add(-1) })
			return &trackedConn{Conn: raw, address: target, untrack: untrack}, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, cmp.Or(firstErr, errors.New("no address for host "+host))
}

// trackedConn is a connection that is counted in openConnections and records its dialed address.
type trackedConn struct {
	net.Conn
	address netip.AddrPort
	untrack func()
}

func (c *trackedConn) Close() error {
	c.untrack()
	return c.Conn.Close()
}

func findTrackedConn(conn net.Conn) *trackedConn {
	if wrapper, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return findTrackedConn(wrapper.NetConn())
	}
	return conn.(*trackedConn)
}
