package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpcache"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/settings"
)

func (c *Client) isCacheable(req *Request) bool {
	if c.cache == nil || req.Cache == SkipCache || req.OutputFile != nil {
		return false
	}
	return c.settings.HTTPCachePolicy == settings.Replay || cmp.Or(req.Method, http.MethodGet) == http.MethodGet
}

// cacheKey is a hash, so it reveals no secret of the request.
func (c *Client) cacheKey(req *Request) httpcache.Key {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q %q %q %q %q %q", // writing to a hash cannot fail
		cmp.Or(req.Method, http.MethodGet), req.URL.Canonical(), req.Session, req.Header, req.Body,
		c.headers.defaults, c.headers.credentials)
	return httpcache.Key(hash.Sum(nil))
}

// hashRedirectCookies ties a cached redirect to the cookies of its request. Sites redirect a client to set a
// cookie, and replaying that redirect once the cookie is set would loop forever.
func hashRedirectCookies(req *Request, status int) string {
	if status/100 != 3 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(req.Jar.Header(req.URL))))
}

// variedHeaders are the values of the request headers that are not part of the cache key.
type variedHeaders struct{ userAgents, cookie, referer string }

// getVariedHeaders has all configured user agents, so that their rotation causes no cache miss.
func (c *Client) getVariedHeaders(req *Request) variedHeaders {
	headers := variedHeaders{userAgents: strings.Join(c.headers.userAgents, "\n")}
	// These two depend on the order of a crawl, which a replay must not.
	if c.settings.HTTPCachePolicy == settings.Revalidate {
		headers.cookie, headers.referer = req.Jar.Header(req.URL), ComputeReferer(req.Referrer, req.URL)
	}
	return headers
}

// computeDigest hashes the headers by which a response varies (RFC 9111, section 4.1).
func (h variedHeaders) computeDigest(meta httpcache.Meta) string {
	var varied variedHeaders
	if meta.VariesBy("User-Agent") {
		varied.userAgents = h.userAgents
	}
	if meta.VariesBy("Cookie") {
		varied.cookie = h.cookie
	}
	if meta.VariesBy("Referer") {
		varied.referer = h.referer
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", varied)))
}

// findEntry returns the cache entry for req, which may need revalidation, or nil.
func (c *Client) findEntry(req *Request) *httpcache.Entry {
	if req.Cache == RefreshCache {
		return nil
	}
	entry := c.cache.Get(c.cacheKey(req))
	if entry == nil {
		return nil
	}
	s := c.settings
	expired := s.HTTPCacheExpiration > 0 && time.Since(entry.Stored) > s.HTTPCacheExpiration
	forbidden := entry.Private && !req.AllowPrivate && !s.AllowPrivateAddresses
	isOtherVariant := entry.VaryDigest != "" && entry.VaryDigest != c.getVariedHeaders(req).computeDigest(entry.Meta)
	if expired || forbidden || isOtherVariant || !c.isCacheableStatus(entry.Status) ||
		entry.Variant != hashRedirectCookies(req, entry.Status) {
		entry.Close()
		return nil
	}
	return entry
}

func (c *Client) isFresh(entry *httpcache.Entry) bool {
	return c.settings.HTTPCachePolicy == settings.Replay || entry.IsFresh(time.Now())
}

func (c *Client) isCacheableStatus(status int) bool {
	return !slices.Contains(c.settings.HTTPCacheIgnoreHTTPCodes, status) &&
		!slices.Contains(c.settings.RetryHTTPCodes, status)
}

// IsCached reports whether Cache would serve req without calling next.
func (c *Client) IsCached(req *Request) bool {
	if !c.isCacheable(req) {
		return false
	}
	entry := c.findEntry(req)
	defer entry.Close()
	return entry != nil && c.isFresh(entry)
}

// Cache serves req from the HTTP cache if possible. Otherwise it calls next and stores the response.
func (c *Client) Cache(ctx context.Context, req *Request, next Handler) (*Response, error) {
	if !c.isCacheable(req) {
		return next(ctx, req)
	}
	entry := c.findEntry(req)
	defer entry.Close()
	if entry != nil && c.isFresh(entry) {
		c.storeCookies(req, entry.Header)
		return c.readCachedResponse(req, entry.Meta, entry.Body)
	}
	sent := req
	if entry != nil {
		sent = new(*req)
		sent.Header = http.Header{}
		maps.Copy(sent.Header, req.Header)
		maps.Copy(sent.Header, entry.ConditionalHeaders())
	}
	// The response may change the jar.
	redirectVariant, varied := hashRedirectCookies(req, http.StatusFound), c.getVariedHeaders(req)
	resp, err := next(ctx, sent)
	if err != nil {
		return nil, err
	}
	if entry != nil && resp.Status == http.StatusNotModified {
		resp.Release()
		latency := resp.Latency
		if resp, err = c.readCachedResponse(req, entry.MergeNotModified(resp.Header), entry.Body); err != nil {
			return nil, err
		}
		resp.Latency = latency
	}
	meta := httpcache.Meta{Status: resp.Status, Header: resp.Header.Clone(), Stored: time.Now(), Private: resp.Private}
	meta.VaryDigest = varied.computeDigest(meta)
	if resp.Status/100 == 3 {
		meta.Variant = redirectVariant
	}
	c.storeInCache(req, resp, meta)
	return resp, nil
}

// readCachedResponse reads a cached body with the same rules and limits as one from the network.
func (c *Client) readCachedResponse(req *Request, meta httpcache.Meta, body *io.SectionReader) (*Response, error) {
	meta.Header.Del("Content-Encoding")
	resp := &Response{URL: req.URL, Status: meta.Status, Header: meta.Header, Private: meta.Private, Cached: true}
	if err := c.readBody(req, resp, body, body.Size(), requestTimer{}); err != nil {
		resp.Release()
		return nil, err
	}
	return resp, nil
}

func (c *Client) storeInCache(req *Request, resp *Response, meta httpcache.Meta) {
	if req.Session != "" {
		meta.Header.Del("Set-Cookie") // a session cookie is a credential
	}
	switch {
	case resp.Discarded && !resp.isRedirect(), resp.Status == http.StatusNotModified, !c.isCacheableStatus(resp.Status):
	case c.settings.HTTPCachePolicy == settings.Revalidate && !meta.IsStorable():
	case c.containsSecret(strings.NewReader(fmt.Sprint(meta.Header))) || c.containsSecret(resp.Reader()):
		c.log.Debug("not cached: the response contains a secret", "url", formatLogURL(req.URL))
	default:
		if err := c.cache.Put(c.cacheKey(req), meta, resp.Reader()); err != nil {
			c.log.Warn("the response could not be cached", "url", formatLogURL(req.URL), "error", err)
		}
	}
}

// encodeSecrets returns each secret in the encodings in which a site is likely to echo it.
func encodeSecrets(secrets []string) [][]byte {
	var all [][]byte
	for _, value := range secrets {
		for _, encoded := range secret.ListEncodings(value) {
			all = append(all, []byte(encoded))
		}
	}
	return all
}

// containsSecret searches in overlapping windows, since a spooled body does not fit in memory.
func (c *Client) containsSecret(text io.ReaderAt) bool {
	const step = 64 << 10
	for _, encoded := range c.secrets {
		window := make([]byte, step+len(encoded))
		for offset := int64(0); ; offset += step {
			n, err := text.ReadAt(window, offset)
			if bytes.Contains(window[:n], encoded) {
				return true
			}
			if err != nil {
				break
			}
		}
	}
	return false
}
