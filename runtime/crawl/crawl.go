// Package crawl is the API for hooks: the Go functions that a spec names.
//
// A page hook reads a response, and emits items and requests through a [Page]:
//
//	func(*crawl.Page) error
//
// A [Middleware] wraps each HTTP request. Hooks run on many goroutines at once.
package crawl

import "github.com/spidergen/spidergen/runtime/internal/scraper/spider"

// Definition is a compiled spec. Each generated package exports one, for packages engine and cli.
type Definition = spider.Definition

// Middleware wraps each HTTP request, including retries and redirects. It may modify the request or
// the response, or return a response without calling next. An error fails the request.
type Middleware = spider.Middleware

// Next sends a request through the remaining middleware.
type Next = spider.Next

// Outgoing is a request that is about to be sent, with its secrets filled in. Its main fields are:
//
//	Method  string        // empty for GET
//	URL     weburl.URL
//	Header  http.Header   // overrides the default headers
//	Body    []byte
//	Proxy   string
//	Timeout time.Duration // zero for download_timeout
type Outgoing = spider.Outgoing

// Response is the response to one request. Its main fields are:
//
//	URL    weburl.URL
//	Status int
//	Header http.Header
//	Body   []byte // valid until the page ends; nil if it was spooled to disk, see Reader
//	Cached bool
//	Conn   struct{ Address netip.AddrPort; Protocol string; TLS *tls.ConnectionState; Proxy string }
type Response = spider.Response
