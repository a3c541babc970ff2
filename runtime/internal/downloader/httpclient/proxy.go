package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/downloader/proxy"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// maxProxyAttempts is the number of pool proxies that one call of Send may try.
const maxProxyAttempts = 5

var (
	errProxyAuth = errors.New("proxy authentication failed (HTTP 407)")
	errTunnel    = errors.New("the proxy could not reach the site")
)

// proxyError is a failure of a proxy, and not of the site behind it.
type proxyError struct {
	name string
	err  error
}

func (e *proxyError) Error() string { return fmt.Sprintf("proxy %s: %v", e.name, e.err) }
func (e *proxyError) Unwrap() error { return e.err }

// checkConnectResponse distinguishes a proxy that rejects the client from one that cannot reach the site.
func checkConnectResponse(resp *http.Response) error {
	switch status := resp.StatusCode; {
	case status == http.StatusOK:
		return nil
	case status == http.StatusProxyAuthRequired:
		return errProxyAuth
	case status == http.StatusForbidden, status == http.StatusUnavailableForLegalReasons, status >= 500:
		return fmt.Errorf("%w (%s)", errTunnel, resp.Status)
	}
	return fmt.Errorf("the response to CONNECT was %s", resp.Status)
}

// isForwardingProxy reports whether a proxy sends the request itself, as opposed to opening a tunnel for it.
func isForwardingProxy(proxyURL *url.URL, targetScheme string) bool {
	return proxyURL != nil && targetScheme == "http" && strings.HasPrefix(proxyURL.Scheme, "http")
}

// wrapProxyError wraps err in a proxyError, unless the failure is the site's.
func wrapProxyError(proxyURL *url.URL, isTunneled bool, err error) error {
	if proxyURL == nil || isTunneled || errors.Is(err, errTunnel) || isCertificateError(err) {
		return err
	}
	// net/http has no error type for a SOCKS reply about the site, only this message prefix.
	if op, ok := errors.AsType[*net.OpError](err); ok && strings.HasPrefix(op.Err.Error(), "unknown error ") {
		return fmt.Errorf("%w: %w", errTunnel, err)
	}
	return &proxyError{proxy.Redact(proxyURL), err}
}

// sendWithProxy uses req.Proxy if it is set, else the pool, else the environment's proxy.
func (c *Client) sendWithProxy(ctx context.Context, req *Request, header http.Header) (*Response, error) {
	if req.Proxy != "" || c.proxyPool == nil {
		return c.sendWithoutPool(ctx, req, header)
	}
	for attempt := 1; ; attempt++ {
		proxyURL := c.proxyPool.Next(ctx)
		resp, err := c.roundTrip(ctx, req, header, proxyURL)
		if _, failed := errors.AsType[*proxyError](err); !failed {
			if err == nil {
				c.proxyPool.MarkHealthy(proxyURL)
			}
			return resp, err
		}
		healthyCount := c.proxyPool.MarkUnhealthy(proxyURL)
		c.log.Warn("marked a proxy as unhealthy", "error", err, "healthy", healthyCount)
		if healthyCount == 0 || attempt == maxProxyAttempts || errors.Is(err, ErrTimeout) {
			return nil, err
		}
	}
}

func (c *Client) sendWithoutPool(ctx context.Context, req *Request, header http.Header) (*Response, error) {
	var proxyURL *url.URL
	var err error
	switch {
	case req.Proxy != "":
		proxyURL, err = proxy.Parse(req.Proxy)
	case c.envProxy != nil:
		proxyURL, err = c.envProxy(req.URL.ToNetURL(false))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidRequest, err)
	}
	return c.roundTrip(ctx, req, header, proxyURL)
}

func (c *Client) openProxyPool(ctx context.Context) (err error) {
	if s := c.settings; len(s.ProxyPool) > 0 || s.ProxyPoolFile != "" || s.ProxyPoolURL != "" {
		c.proxyPool, err = proxy.NewPool(ctx, c.loadProxies, s.ProxyBenchTime, c.log)
	}
	return err
}

// loadProxies reads the pool from all of its sources.
func (c *Client) loadProxies(ctx context.Context) ([]*url.URL, error) {
	readInline := func(list string) ([]byte, error) { return []byte(list), nil }
	readURL := func(address string) ([]byte, error) { return c.downloadProxyList(ctx, address) }
	sources := []struct {
		setting, value string
		read           func(string) ([]byte, error)
	}{
		{"proxy_pool", strings.Join(c.settings.ProxyPool, "\n"), readInline},
		{"proxy_pool_file", c.settings.ProxyPoolFile, os.ReadFile},
		{"proxy_pool_url", c.settings.ProxyPoolURL, readURL},
	}
	var all []*url.URL
	for _, source := range sources {
		if source.value == "" {
			continue
		}
		text, err := source.read(source.value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.setting, err)
		}
		proxies, err := proxy.ParseList(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.setting, err)
		}
		all = append(all, proxies...)
	}
	return all, nil
}

func (c *Client) downloadProxyList(ctx context.Context, address string) ([]byte, error) {
	u, err := weburl.Parse(address)
	if err != nil {
		return nil, err
	}
	if !u.IsHTTP() {
		return nil, ErrUnsupportedScheme
	}
	req := &Request{URL: u, AllowPrivate: true}
	for range c.settings.RedirectMaxTimes + 1 {
		header, err := c.headers.buildHeader(req)
		if err != nil {
			return nil, err
		}
		resp, err := c.sendWithoutPool(ctx, req, header)
		if err != nil {
			return nil, err
		}
		list := slices.Clone(resp.Body)
		resp.Release()
		if resp.Status == http.StatusOK {
			return list, nil
		}
		req, err = NewRedirectRequest(req, resp)
		if req == nil {
			return nil, errors.Join(fmt.Errorf("status %d", resp.Status), err)
		}
	}
	return nil, fmt.Errorf("more than redirect_max_times (%d) redirects", c.settings.RedirectMaxTimes)
}
