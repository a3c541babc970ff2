package httpclient

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	socks "golang.org/x/net/proxy"
)

// cipherSuites are those that browsers offer for TLS 1.2. Go's default omits the last four, which are the only
// ones that some old sites support.
var cipherSuites = []uint16{
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,
	tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
}

var defaultProxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// dialer opens the connections of one route. It performs TLS itself, and therefore tunnels too, because
// lenientConn must be above TLS, and net/http offers no hook there.
type dialer struct {
	pool         *connectionPool
	route        route
	sessionCache tls.ClientSessionCache
}

// selectProxy is the transport's Proxy function. net/http uses the proxy only for http URLs.
func (d *dialer) selectProxy(req *http.Request) (*url.URL, error) {
	if d.route.proxyURL == nil || req.URL.Scheme == "https" {
		return nil, nil
	}
	proxyURL := d.route.proxyURL.Clone()
	if proxyURL.Scheme == "https" {
		proxyURL.Scheme = "http" // dialFirstHop adds TLS
	}
	return proxyURL, nil
}

func (d *dialer) dialHTTP(ctx context.Context, _, hostPort string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.pool.dialTimeout)
	defer cancel()
	conn, err := d.dialFirstHop(ctx, hostPort)
	if err != nil {
		return nil, err
	}
	return &lenientConn{Conn: conn}, nil
}

func (d *dialer) dialHTTPS(ctx context.Context, _, hostPort string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.pool.dialTimeout)
	defer cancel()
	conn, err := d.dialFirstHop(ctx, hostPort)
	if err != nil {
		return nil, err
	}
	if d.route.proxyURL != nil {
		if err := openTunnel(ctx, conn, d.route.proxyURL, hostPort); err != nil {
			_ = conn.Close() // err is the cause
			return nil, err
		}
	}
	hostname, _, _ := net.SplitHostPort(hostPort) // the transport joined them
	config := d.newTLSConfig(hostname)
	if !d.route.isHTTP1Only {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	if !config.InsecureSkipVerify {
		// The built-in verification is replaced, since it cannot take an intermediate that the server omitted.
		config.InsecureSkipVerify = true
		issuers := issuerTransport{pool: d.pool, site: d.route, hostname: hostname, conn: findTrackedConn(conn)}
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return d.pool.verifier.verifyChain(ctx, hostname, state.PeerCertificates, issuers)
		}
	}
	tlsConn, err := startTLS(ctx, conn, config)
	if err != nil {
		return nil, err
	}
	state := tlsConn.ConnectionState()
	if state.NegotiatedProtocol == "h2" {
		return tlsConn, nil
	}
	return &lenientTLSConn{Conn: tlsConn, state: state}, nil
}

// dialFirstHop connects to the route's proxy, or else to hostPort. The user configures proxies, so their
// addresses may be private.
func (d *dialer) dialFirstHop(ctx context.Context, hostPort string) (net.Conn, error) {
	proxyURL := d.route.proxyURL
	if proxyURL == nil {
		return d.pool.connect(ctx, hostPort, d.route.isGuarded)
	}
	port := cmp.Or(proxyURL.Port(), defaultProxyPorts[proxyURL.Scheme])
	conn, err := d.pool.connect(ctx, net.JoinHostPort(proxyURL.Hostname(), port), false)
	if err != nil || proxyURL.Scheme != "https" {
		return conn, err
	}
	return startTLS(ctx, conn, d.newTLSConfig(proxyURL.Hostname()))
}

func (d *dialer) newTLSConfig(hostname string) *tls.Config {
	return &tls.Config{
		ServerName:         hostname,
		RootCAs:            d.pool.verifier.roots,
		InsecureSkipVerify: !d.pool.settings.DownloadVerifyCertificates,
		CipherSuites:       cipherSuites,
		ClientSessionCache: d.sessionCache,
		Renegotiation:      tls.RenegotiateOnceAsClient,
	}
}

// startTLS closes conn if the handshake fails.
func startTLS(ctx context.Context, conn net.Conn, config *tls.Config) (*tls.Conn, error) {
	tlsConn := tls.Client(conn, config)
	if err := tlsConn.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // err is the cause
		return nil, err
	}
	return tlsConn, nil
}

// openTunnel asks the proxy at the other end of conn to relay it to hostPort.
func openTunnel(ctx context.Context, conn net.Conn, proxyURL *url.URL, hostPort string) error {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	password, _ := proxyURL.User.Password()
	if !strings.HasPrefix(proxyURL.Scheme, "http") {
		var auth *socks.Auth
		if proxyURL.User != nil {
			auth = &socks.Auth{User: proxyURL.User.Username(), Password: password}
		}
		client, err := socks.SOCKS5("tcp", proxyURL.Host, auth, connectedDialer{conn})
		if err == nil {
			_, err = client.Dial("tcp", hostPort)
		}
		return err
	}
	req := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: hostPort}, Host: hostPort, Header: http.Header{},
	}
	if proxyURL.User != nil {
		req.Header.Set("Proxy-Authorization", formatBasicAuth(proxyURL.User.Username(), password))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// The buffer can be discarded, because a TLS server sends nothing before the client's first message.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeadSize)), req)
	if err != nil {
		return fmt.Errorf("reading the response to CONNECT: %w", err)
	}
	return checkConnectResponse(resp)
}

// connectedDialer gives the SOCKS client a connection that is already open.
type connectedDialer struct{ conn net.Conn }

func (d connectedDialer) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
