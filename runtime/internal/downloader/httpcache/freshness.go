package httpcache

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// IsStorable reports whether the response may be stored and could be reused.
func (m Meta) IsStorable() bool {
	_, noStore := m.lookupDirective("no-store")
	return !noStore && m.Header.Get("Vary") != "*" && (m.lifetime() > 0 || len(m.ConditionalHeaders()) > 0)
}

// VariesBy reports whether the response's Vary header lists the request header name.
func (m Meta) VariesBy(name string) bool {
	return httpguts.HeaderValuesContainsToken(m.Header["Vary"], name)
}

// IsFresh reports whether the response is within its explicit freshness lifetime. Unlike a browser, the crawler
// uses no heuristic lifetime: it revalidates.
func (m Meta) IsFresh(now time.Time) bool {
	return now.Sub(m.Stored)+parseSeconds(m.Header.Get("Age")) < m.lifetime()
}

// ConditionalHeaders returns the request headers that revalidate the response.
func (m Meta) ConditionalHeaders() http.Header {
	conditions := http.Header{}
	for validator, condition := range map[string]string{"Etag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		if value := m.Header.Get(validator); value != "" {
			conditions.Set(condition, value)
		}
	}
	return conditions
}

// MergeNotModified returns m updated with the headers of a 304 response.
func (m Meta) MergeNotModified(notModified http.Header) Meta {
	m.Header = m.Header.Clone()
	m.Header.Del("Age")
	m.Header.Del("Set-Cookie")
	for name, values := range notModified {
		if !strings.HasPrefix(name, "Content-") { // those describe the stored body
			m.Header[name] = values
		}
	}
	return m
}

func (m Meta) lifetime() time.Duration {
	if _, ok := m.lookupDirective("no-cache"); ok {
		return 0
	}
	if maxAge, ok := m.lookupDirective("max-age"); ok {
		return parseSeconds(maxAge)
	}
	expires, err := http.ParseTime(m.Header.Get("Expires"))
	if err != nil {
		return 0
	}
	date, err := http.ParseTime(m.Header.Get("Date"))
	if err != nil {
		date = m.Stored
	}
	return expires.Sub(date)
}

func (m Meta) lookupDirective(name string) (string, bool) {
	for directive := range strings.SplitSeq(strings.Join(m.Header["Cache-Control"], ","), ",") {
		if key, value, _ := strings.Cut(directive, "="); strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.Trim(value, `" `), true
		}
	}
	return "", false
}

// parseSeconds returns 0 if text is not a number, and saturates if it is too large.
func parseSeconds(text string) time.Duration {
	n, _ := strconv.ParseUint(text, 10, 31)
	return time.Duration(n) * time.Second
}
