package httpclient

import (
	"bytes"
	"crypto/tls"
	"io"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Request is one HTTP request; a redirect is a new Request. The client never modifies it, so it can be retried.
type Request struct {
	Method string // "" is GET
	URL    weburl.URL
	// Header overrides the default headers. Its Cookie is merged over the jar's cookies.
	Header http.Header
	// SameOriginHeaders lists the headers, besides Authorization and Cookie, that a cross-origin redirect
	// removes.
	SameOriginHeaders []string
	Body              []byte
	// Referrer is the referring page. The browsers' default referrer policy decides how much of it is sent.
	Referrer weburl.URL
	Jar      *cookies.Jar
	// Session is the session's name, if any. A session has a fixed user agent and its own cache entries.
	Session string
	Proxy   string        // overrides the pool and the environment
	Timeout time.Duration // 0: download_timeout
	// AllowPrivate permits loopback, private and link-local addresses. It is set for start URLs, and for
	// requests that follow from a response from such an address.
	AllowPrivate bool
	Cache        CacheMode
	// SelectBodyStorage, if set, chooses from the status and headers how the body is stored.
	SelectBodyStorage func(*Response) BodyStorage
	// OutputFile, if set, is truncated and receives the body of a 2xx response, up to files_maxsize.
	OutputFile *os.File
	Render     *Render
}

// CacheMode is how a request uses the HTTP cache, if the cache is enabled.
type CacheMode uint8

const (
	UseCache     CacheMode = iota
	RefreshCache           // bypass the cached entry, and store the response
	SkipCache              // neither read nor write the cache
)

// BodyStorage is where a response body is stored.
type BodyStorage uint8

const (
	StoreInMemory BodyStorage = iota // up to download_maxsize
	SpoolToFile                      // in a temporary file if it is large, up to spool_maxsize
	DiscardBody                      // not read
)

// Response is the response to one Request, with its complete, decompressed body.
type Response struct {
	URL    weburl.URL
	Status int
	Header http.Header
	// Body is valid until Release. It is nil if the body is in SpoolFile or Request.OutputFile, or was
	// discarded.
	Body      []byte
	SpoolFile *os.File
	Size      int64 // of the decompressed body, wherever it is stored
	Discarded bool
	Cached    bool
	// Private reports that the response came from a loopback, private or link-local address.
	Private bool
	Latency time.Duration // until the headers arrived
	Conn    Conn
	// Rendering is nil unless a browser rendered the page.
	Rendering *Rendering

	buffer *bytes.Buffer
}

// Conn describes the connection of a response. It is zero for a cached response.
type Conn struct {
	Address  netip.AddrPort // the proxy's, if there is one
	Protocol string         // "HTTP/1.1" or "HTTP/2.0"
	TLS      *tls.ConnectionState
	Proxy    string // without its credentials
}

// Reader reads the body from its start, whether it is in memory or spooled.
func (r *Response) Reader() *io.SectionReader {
	if r.SpoolFile != nil {
		return io.NewSectionReader(r.SpoolFile, 0, r.Size)
	}
	return io.NewSectionReader(bytes.NewReader(r.Body), 0, int64(len(r.Body)))
}

// Release returns the body's buffer to the pool and deletes the spool file. Body must not be used afterwards.
// Release is idempotent, and r may be nil.
func (r *Response) Release() {
	if r == nil {
		return
	}
	if r.SpoolFile != nil {
		_ = r.SpoolFile.Close() // its content is no longer needed
		_ = os.Remove(r.SpoolFile.Name())
	}
	r.releaseBuffer()
	r.SpoolFile = nil
}
