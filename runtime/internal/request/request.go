// Package request defines a request as plain data that any frontier can store, and the fingerprint
// that identifies duplicates.
//
// A request contains the placeholder of a secret, never its value.
package request

import "strings"

// Kind is the source of a request's URL. It determines whether a failure affects the exit status.
type Kind uint8

// The values are stored.
const (
	KindExplicit  Kind = iota // a URL or form in the spec
	KindStart                 // a seed
	KindLink                  // a link found on a page or in a sitemap
	KindComputed              // a guessed next page, for which 404 ends the pagination
	KindAnnounced             // a next page that the site has announced
)

// Pair is a header or a cookie. A name may repeat.
type Pair struct{ Name, Value string }

// Request is everything needed to send a request and handle its response.
// Its slices may be shared between requests, so replace them instead of modifying them.
type Request struct {
	// These fields, with Session, JarName and Task, determine the fingerprint.
	Page    string
	Method  string // empty means GET
	URL     string // absolute, as it is sent
	Headers []Pair // the explicit ones only
	Cookies []Pair // the explicit ones only
	Body    []byte
	// FilterURL, if not empty, replaces URL in the fingerprint. It lacks the parameters of ignore_params.
	FilterURL string

	ContentType string // of Body, unless Headers has one
	Referer     string // the URL of the parent page
	Origin      string // the only origin that may receive credentials and explicit cookies

	At             string // the spec position, such as "shop.yaml:14"
	Kind           Kind
	FromSelector   bool   // a selector matched the link; not stored
	IsSelectedLink bool   // a selector, a link filter or a sitemap gave the link
	MarksKnown     bool   // `until: known` remembers the request once its page is committed
	With           []byte // carried values, as JSON
	Depth          int64

	PageNumber         int64  // 1-based; zero also means the first page
	PreviousPageDigest uint64 // of the matches on the previous page
	PaginationID       uint64 // the same for all next pages of one pagination
	EmptyPageCount     int64  // consecutive previous pages that were empty or repeated
	SkipsKnownPages    bool   // `until: known` has not yet found the pages behind one that an earlier crawl lost

	Session           string
	SessionMember     int64  // 1-based index in the session's pool; zero until one is assigned
	JarName           string // the private cookie jar of a `session: new` branch
	IsLogin           bool   // part of a login, so it bypasses the duplicate filter
	RetriedAfterLogin bool   // already retried once because its session expired

	Task    string // the ID of the task that led to this request
	TaskRow []byte // its row, as JSON

	Options
	DontFilter   bool
	AllowPrivate bool   // may connect to loopback and private addresses
	Attempts     int64  // the number of failed attempts
	FailureKind  string // the counter that its permanent failure was added to
	LossID       string // names the record of its loss, which a retry deletes
	ResendCount  int64  // the number of crawls that have sent it again because the previous crawl lost it
}

// IsSelected reports whether the spec chose r, as opposed to following every link of a page.
func (r *Request) IsSelected() bool { return r.Kind != KindLink || r.IsSelectedLink }

// UsesDuplicateFilter reports whether the duplicate filter applies to r.
func (r *Request) UsesDuplicateFilter() bool { return !r.DontFilter && !r.IsLogin }

// ResetAttempts restores all the retries of a failed request.
func (r *Request) ResetAttempts() { r.Attempts, r.RetriedAfterLogin = 0, false }

// Host returns the host of r.URL, which is also the name of its queue.
func (r *Request) Host() string { return Host(r.URL) }

// Host returns the host of an absolute URL, with its port if it has one.
func Host(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	return rest[strings.LastIndexByte(rest, '@')+1:]
}
