// Package httpclient sends one HTTP request as a browser would, and reads the whole response.
//
// It adds headers, cookies and credentials, selects a proxy, blocks private addresses, decompresses the body and
// maintains the HTTP cache. Redirects, retries and rate limits are the downloader's job; it uses
// NewRedirectRequest, IsRetryable and ParseRetryAfter.
package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpcache"
	"github.com/spidergen/spidergen/runtime/internal/downloader/proxy"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Options configures a Client.
type Options struct {
	Settings *settings.Settings
	Log      *slog.Logger // nil: none
	Spider   string       // the name of the spider's cache directory
	// StartURL's origin receives http_user and http_pass, unless http_auth_domain is set.
	StartURL weburl.URL
	// Secrets are values that must not be written to the cache.
	Secrets []string
	// Browser renders requests that set Render. If it is nil, they fail.
	Browser Browser

	// Resolve and Dial replace the system's resolver and dialer. Dial is given an IP address and a port.
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// Client sends requests. It is safe for concurrent use.
type Client struct {
	settings    *settings.Settings
	log         *slog.Logger
	secrets     [][]byte
	headers     *headerBuilder
	connections *connectionPool
	cache       *httpcache.Cache // nil: disabled
	proxyPool   *proxy.Pool      // nil: none
	renderer    Renderer         // nil: not linked
	envProxy    func(*url.URL) (*url.URL, error)
}

// New returns a client. It reads the proxy pool's file and URL, if they are set.
func New(ctx context.Context, options Options) (*Client, error) {
	s := options.Settings
	headers, err := newHeaderBuilder(s, options.StartURL, options.Secrets)
	if err != nil {
		return nil, err
	}
	c := &Client{
		settings:    s,
		log:         cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		secrets:     encodeSecrets(options.Secrets),
		headers:     headers,
		connections: newConnectionPool(options),
	}
	if s.HTTPProxyEnabled {
		c.envProxy = proxy.FromEnvironment()
	}
	if s.HTTPCacheEnabled {
		if c.cache, err = httpcache.Open(s.HTTPCacheDir, options.Spider); err != nil {
			return nil, fmt.Errorf("httpcache_dir: %w", err)
		}
	}
	if err := c.openProxyPool(ctx); err != nil {
		c.Close()
		return nil, err
	}
	if options.Browser != nil {
		c.renderer = options.Browser(c, options)
	}
	return c, nil
}

// Close stops the browser and closes idle connections.
func (c *Client) Close() {
	if c.renderer != nil {
		c.renderer.Close()
	}
	c.connections.closeIdle()
}

// LookupHost returns the addresses of a host name, in dial order. Results are cached.
func (c *Client) LookupHost(ctx context.Context, hostname string) ([]netip.Addr, error) {
	return c.connections.lookupHost(ctx, hostname)
}

// Handler returns the response to a request, whatever its status. The caller must Release it.
type Handler = func(ctx context.Context, req *Request) (*Response, error)

// Do passes a request through Render, Cache and Send, with no rate limit.
func (c *Client) Do(ctx context.Context, req *Request) (*Response, error) {
	return c.Render(ctx, req, RenderOptions{}, func(ctx context.Context, req *Request) (*Response, error) {
		return c.Cache(ctx, req, c.Send)
	})
}

// Send is the Handler that makes one HTTP exchange.
func (c *Client) Send(ctx context.Context, req *Request) (*Response, error) {
	if !req.URL.IsHTTP() {
		return nil, ErrUnsupportedScheme
	}
	header, err := c.headers.buildHeader(req)
	if err != nil {
		return nil, err
	}
	if sent := header.Get("Cookie"); c.settings.CookiesDebug && sent != "" {
		c.log.Info("sending cookies", "url", formatLogURL(req.URL), "cookie", sent)
	}
	return c.sendWithProxy(ctx, req, header)
}

// storeCookies runs as soon as the headers arrive, because cookies apply even if reading the body fails.
func (c *Client) storeCookies(req *Request, header http.Header) {
	if !c.settings.CookiesEnabled {
		return
	}
	for _, line := range header["Set-Cookie"] {
		err := req.Jar.SetFromHeader(req.URL, line)
		switch {
		case !c.settings.CookiesDebug:
		case err != nil:
			c.log.Info("rejected a cookie", "url", formatLogURL(req.URL), "cookie", line, "reason", err)
		default:
			c.log.Info("received a cookie", "url", formatLogURL(req.URL), "cookie", line)
		}
	}
}

// roundTrip sends req, through proxyURL if it is not nil, and reads the body.
func (c *Client) roundTrip(
	ctx context.Context, req *Request, header http.Header, proxyURL *url.URL,
) (resp *Response, err error) {
	ctx, timer := startRequestTimer(ctx, cmp.Or(req.Timeout, c.settings.DownloadTimeout))
	defer func() { err = timer.stop(ctx, err) }()

	resp = &Response{URL: req.URL}
	isGuarded := !req.AllowPrivate && !c.settings.AllowPrivateAddresses
	if proxyURL != nil {
		resp.Conn.Proxy = proxy.Redact(proxyURL)
		if !c.settings.AllowPrivateAddresses {
			if resp.Private, err = c.connections.checkProxiedHost(ctx, req.URL.Hostname(), isGuarded); err != nil {
				return nil, err
			}
		}
	}

	start := time.Now()
	isForwarded := isForwardingProxy(proxyURL, req.URL.Scheme())
	via := route{proxyURL: proxyURL, isGuarded: isGuarded}
	raw, address, err := c.connections.send(ctx, newStdRequest(req, header, isForwarded), via)
	if err != nil {
		return nil, wrapProxyError(proxyURL, address.IsValid() && !isForwarded, err)
	}
	defer raw.Body.Close() //nolint:errcheck // nothing is written
	if proxyURL != nil && raw.StatusCode == http.StatusProxyAuthRequired {
		return nil, wrapProxyError(proxyURL, false, errProxyAuth)
	}
	resp.Status, resp.Header, resp.Latency = raw.StatusCode, raw.Header, time.Since(start)
	resp.Conn.Address, resp.Conn.Protocol, resp.Conn.TLS = address, raw.Proto, raw.TLS
	if proxyURL == nil {
		resp.Private = isPrivate(address.Addr())
	}
	c.storeCookies(req, raw.Header)
	deduplicateContentType(raw.Header)
	length := raw.ContentLength
	if req.Method == http.MethodHead {
		length = 0
	}
	if err := c.readBody(req, resp, raw.Body, length, timer); err != nil {
		resp.Release()
		resp.Size, resp.Discarded = 0, true
		return nil, &BodyError{resp, err}
	}
	return resp, nil
}

// deduplicateContentType keeps one of several Content-Type headers, since a server and its application may each
// send one: the last that has a charset, or else the last.
func deduplicateContentType(header http.Header) {
	if types := header["Content-Type"]; len(types) > 1 {
		chosen := types[len(types)-1]
		for _, contentType := range types {
			if strings.Contains(strings.ToLower(contentType), "charset") {
				chosen = contentType
			}
		}
		header.Set("Content-Type", chosen)
	}
}

func newStdRequest(req *Request, header http.Header, isForwarded bool) *http.Request {
	std := &http.Request{Method: req.Method, URL: req.URL.ToNetURL(isForwarded), Header: header, Host: header.Get("Host")}
	if len(req.Body) > 0 {
		// GetBody lets the transport resend the request if an idle connection turns out to be closed.
		std.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(req.Body)), nil }
		std.Body, _ = std.GetBody()
		std.ContentLength = int64(len(req.Body))
	}
	return std
}

func formatLogURL(u weburl.URL) string { return u.WithoutCredentials().String() }
